"""Works out what wiring or unwiring would do to each file, and then does it."""

import contextlib
import copy
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from pathlib import Path

from lorewell.hosts import files
from lorewell.hosts.edits import BEGIN, Edit, NotOurs, WholeFile
from lorewell.hosts.files import Change, as_bytes, as_text
from lorewell.hosts.launch import HOOK_PROGRAM, MCP_PROGRAM
from lorewell.hosts.ledger import Entry, Ledger
from lorewell.hosts.wiring import OWN_MEMORY, Host, Wire
from lorewell_indexer.errors import Conflict

_TRACES = (f"/{HOOK_PROGRAM}", f"/{MCP_PROGRAM}", BEGIN)


@dataclass
class _Draft:
    before: bytes | None
    after: bytes | None
    uses: set[str]
    reverted: list[Edit] = field(default_factory=list)
    is_whole: bool = False


class _Unusable(Exception):
    """A file that cannot be edited. The message names it."""


class Plan:
    """The edits to make. A host with an unusable file is left out, and named in `failures`."""

    def __init__(self) -> None:
        self.hosts: list[Host] = []
        self.notes: list[str] = []
        self.failures: list[str] = []
        self._ledger = Ledger()
        self._drafts: dict[Path, _Draft] = {}

    @property
    def changes(self) -> list[Change]:
        drafts = self._drafts.items()
        return [Change(file, d.before, d.after) for file, d in drafts if d.before != d.after]

    def wire(self, host: Host, wires: Iterable[Wire]) -> None:
        with self._all_or_nothing(host):
            for wire in wires:
                self._edit(wire.file, self._apply, host, wire)
            self.hosts.append(host)

    def unwire(self, host: Host, wires: list[Wire]) -> None:
        with self._all_or_nothing(host):
            before = copy.deepcopy(self._drafts)
            steps = [(file, wire) for wire in reversed(wires) for file in wire.files]
            for file, wire in steps:
                self._edit(file, self._revert, host, wire)
            for file, wire in steps:
                self._drafts[file.resolve()].uses.discard(f"{host.name}:{wire.part}")
                self._edit(file, self._restore)
            if any(d != before.get(file, self._fresh(file)) for file, d in self._drafts.items()):
                self.hosts.append(host)

    def carry_out(self) -> None:
        ledger = self._ledger
        if moved := [c.file for c in self.changes if files.read(c.file) != c.before]:
            raise Conflict(f"{moved[0]} has just changed. Nothing was written; try again.")
        if not self.hosts:
            return
        for file, draft in self._drafts.items():
            is_first = file not in ledger.entries
            changes = draft.before != draft.after
            entry = ledger.entries.setdefault(file, Entry())
            entry.uses = sorted(draft.uses)
            is_due = changes or (is_first and entry.uses)
            if is_due and draft.before is not None and not draft.is_whole:
                backup = ledger.back_up(file, draft.before)
                entry.original = backup if is_first else entry.original
            if draft.after is not None:
                for folder in reversed(files.missing_folders(file)):
                    folder.mkdir()
                    ledger.folders.add(folder)
        ledger.save()  # First, so that a run that is cut short can still be reverted.
        for change in self.changes:
            if change.after is not None:
                files.replace(change.file, change.after)
                continue
            change.file.unlink()
            with contextlib.suppress(OSError):
                for folder in change.file.parents:
                    if folder in ledger.folders:
                        folder.rmdir()

    def _apply(self, file: Path, draft: _Draft, name: str, host: Host, wire: Wire) -> None:
        draft.after = as_bytes(wire.edit.apply(name, as_text(draft.after)), draft.before)
        draft.uses.add(f"{host.name}:{wire.part}")
        draft.is_whole = isinstance(wire.edit, WholeFile)

    def _revert(self, file: Path, draft: _Draft, name: str, host: Host, wire: Wire) -> None:
        users = {use.partition(":")[0] for use in draft.uses if use.endswith(f":{wire.part}")}
        if draft.after is None or users - {host.name}:
            return
        # With no record, only what plainly is ours is taken out.
        if not users and (wire.part == OWN_MEMORY or b"lorewell" not in draft.after.lower()):
            return
        text = wire.edit.revert(name, as_text(draft.after), self._original(file))
        if text != as_text(draft.after):
            draft.after = as_bytes(text, draft.before)
            draft.reverted.insert(0, wire.edit)
            draft.is_whole = isinstance(wire.edit, WholeFile)

    def _restore(self, file: Path, draft: _Draft, name: str) -> None:
        """Put a file back byte for byte, or remove it, if nobody has edited it since."""
        if draft.uses or not draft.reverted:
            return
        text = original = self._original(file)
        for edit in draft.reverted:
            text = edit.apply(name, text)
        for edit in reversed(draft.reverted):
            text = edit.revert(name, text, original)
        if as_text(draft.after) == text:
            backup = self._ledger.original(file)
            draft.after = backup if as_text(backup) == original else None
        draft.reverted.clear()

    def _original(self, file: Path) -> str:
        """Return a file's text from before the first install.

        Empty if the backup held our wiring.
        """
        text = as_text(self._ledger.original(file))
        return "" if any(trace in text for trace in _TRACES) else text

    def _fresh(self, file: Path) -> _Draft:
        data = files.read(file)
        return _Draft(data, data, set(self._ledger.entries.get(file, Entry()).uses))

    def _edit(self, given: Path, step: Callable[..., None], *arguments: object) -> None:
        file = given.resolve()
        try:
            if file not in self._drafts:
                self._drafts[file] = self._fresh(file)
            draft = self._drafts[file]
            step(file, draft, given.name, *arguments)
            if draft.after != draft.before and not files.can_write(file):
                raise ValueError("it is read-only")
        except NotOurs:
            note = (
                f"{files.shown(file)} was written or edited by someone else, so it is left alone."
            )
            if note not in self.notes:
                self.notes.append(note)
        except (ValueError, OSError) as error:
            cause = error.strerror if isinstance(error, OSError) else error
            raise _Unusable(f"{files.shown(file)} cannot be edited: {cause}") from None

    @contextlib.contextmanager
    def _all_or_nothing(self, host: Host) -> Iterator[None]:
        drafts = copy.deepcopy(self._drafts)
        try:
            yield
        except _Unusable as error:
            self._drafts = drafts
            self.failures.append(
                f"{host.title} was left as it is. {error}. Fix that and try again."
            )
