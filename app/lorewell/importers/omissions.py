"""Accounts for what an import leaves out, so that nothing is dropped without a reason."""

import contextlib
import logging
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping
from pathlib import PurePosixPath
from typing import Any, TypeVar

from lorewell.importers.records import Skip
from lorewell_indexer.errors import Invalid

log = logging.getLogger(__name__)
T = TypeVar("T")
# What a reader raises on a record of another shape, since readers take theirs for granted.
MISFITS = (LookupError, TypeError, AttributeError, ValueError, ArithmeticError, RecursionError)
_ID_KEYS = ("uuid", "id", "conversation_id")


class Damaged(Invalid):
    """A file cannot be read to its end."""

    def __init__(self, name: str, error: object) -> None:
        cause = str(error).strip().partition("\n")[0][:100]
        self.reason = f"is cut short or damaged ({cause})"
        super().__init__(f"{name} {self.reason}, so nothing was imported. Export it again.")


class Omissions:
    """The files and records that could not be used. With `is_strict`, damage ends the import."""

    def __init__(self, is_strict: bool = False) -> None:
        self._is_strict = is_strict
        self._skips: dict[Skip, None] = {}
        self.first_fault: Skip | None = None

    def __iter__(self) -> Iterator[Skip]:
        return iter(self._skips)

    def add(self, item: str, reason: str) -> None:
        self._skips[Skip(item, reason)] = None

    def add_fault(self, item: str, reason: str) -> None:
        self.first_fault = self.first_fault or Skip(item, reason)
        self.add(item, reason)

    @contextlib.contextmanager
    def guard(self, item: str) -> Iterator[None]:
        """Read one file or record. If that fails, it is named and the rest go on."""
        try:
            yield
        except Damaged as error:
            if self._is_strict:
                raise
            self.add_fault(item, f"it {error.reason}; only what came before that was read")
        except Invalid as error:
            self.add_fault(item, str(error))
        except OSError as error:
            self.add_fault(item, f"it cannot be read ({error.strerror})")
        except MISFITS as error:
            log.debug("A record could not be read", exc_info=True)
            is_missing = isinstance(error, KeyError)
            self.add_fault(item, f"it lacks {error}" if is_missing else "it has another shape")

    def each(self, place: str, items: Iterable[Any], read: Callable[[Any], T]) -> Iterator[T]:
        """Read the entries of a list, each under its own guard."""
        return self.each_of(place, items, lambda item: [read(item)])

    def each_of(
        self, place: str, items: Iterable[Any], read: Callable[[Any], Iterable[T]]
    ) -> Iterator[T]:
        """Read a list's entries as `each` does, where an entry gives any number of results."""
        with self.guard(place):
            for number, item in enumerate(items, 1):
                keys = _ID_KEYS if isinstance(item, dict) else ()
                own_id = next((f" ({item[key]})" for key in keys if item.get(key)), "")
                with self.guard(f"{place}, entry {number}{own_id}"):
                    yield from read(item)

    def add_other_lists(self, name: str, document: Mapping[str, Any], *read: str) -> None:
        """Name the lists in a JSON object that its reader did not take."""
        for key, value in document.items():
            if key not in read and isinstance(value, list) and value:
                self.add(f"{name}, {key} ({len(value):,})", "Lorewell has no use for such entries")

    def add_files(self, reasons: Mapping[str, str], every: Iterable[str]) -> None:
        """Name the files that were never read. A folder with nothing else in it is named once."""
        kinds: dict[PurePosixPath, set[str]] = defaultdict(set)
        for name in every:
            for folder in PurePosixPath(name).parents[:-1]:
                kinds[folder].add(reasons.get(name, ""))
        groups = {
            name: next(
                (f"{p}/" for p in PurePosixPath(name).parents[-2::-1] if len(kinds[p]) == 1), name
            )
            for name in reasons
        }
        sizes = Counter(groups.values())
        for name, group in groups.items():
            item = f"{group} ({sizes[group]:,} files)" if sizes[group] > 1 else name
            self.add(item, reasons[name])
