"""Runs an import: reads the whole source, then saves one undoable change."""

import contextlib
from collections.abc import Iterable, Sequence
from pathlib import Path

from lorewell.importers.formats import Format, format_named
from lorewell.importers.merging import Merge
from lorewell.importers.records import Found, Home, Record, Report, Review, Skip
from lorewell.importers.restoring import restore
from lorewell.importers.saving import Pending
from lorewell.importers.sources import Source, WrongFormat
from lorewell.memory.core.memory import Memory
from lorewell_indexer.errors import Invalid, NotFound
from lorewell_indexer.index.index import Progress


def import_store(
    memory: Memory,
    format: str,
    path: Path | Sequence[Path] | None = None,
    dry_run: bool = False,
    progress: Progress | None = None,
    home: Home | None = None,
    review: Review = list,
) -> Report:
    """Import the store at some paths, or in its usual place. `home` files all in one scope.

    `review` is shown where the sessions of folders that are gone would go, and may change that.
    """
    paths = [path] if isinstance(path, Path) else list(path or ())
    if format.lower() == "lorewell":
        if len(paths) != 1 or home is not None:
            raise Invalid("Give the export's path alone: its pages keep their places.")
        return restore(memory, paths[0], dry_run, progress)
    kind = format_named(format)
    paths = paths or kind.usual_places() or kind.places()[:1]
    absent = next((path for path in paths if not path.expanduser().exists()), None)
    if absent or not paths:
        missing = f"There is nothing at {absent}. " if absent else ""
        raise NotFound(f"{missing}Give the path to import {kind.title} from.")
    with contextlib.closing(Source(paths, memory, progress, kind.unpacks)) as source:
        for folder in filter(memory.wiki.root.is_relative_to, source.paths):
            raise Invalid(f"{folder} holds the wiki itself. Name a folder outside it.")
        source.review = review if home is None else lambda _: []
        found = _accounted(kind, source)
        report = import_records(memory, kind.name, found, dry_run, home, progress)
        report.groups = source.groups
        if not dry_run:
            report.learned = source.past.learn(memory, report.added + report.updated, progress)
        return report


def import_records(
    memory: Memory,
    format: str,
    found: Iterable[Record | Skip],
    dry_run: bool = False,
    home: Home | None = None,
    progress: Progress | None = None,
) -> Report:
    if not dry_run:
        memory.check_writable()
    with contextlib.closing(Pending(memory, progress)) as pending:
        # A year of sessions takes minutes, and each of them stands by itself.
        report = Merge(memory, pending, format, home).take(found, format.endswith("-sessions"))
        if not dry_run:
            pending.save(report, format)
    return report


def _accounted(kind: Format, source: Source) -> Found:
    """Yield what a reader finds, then what it left out. A source with only faults is refused."""
    is_recognised = False
    try:
        for item in kind.read(source):
            is_recognised = True
            yield item
        cause = ""
    except WrongFormat as error:
        is_recognised = False
        cause = str(error)
    if not is_recognised and (fault := source.left.first_fault):
        cause = "; ".join(filter(None, (cause, f"as for {fault.item}, {fault.reason.rstrip('.')}")))
    if cause:
        raise Invalid(
            f"{' with '.join(map(str, source.paths))} is not in the {kind.name} format: {cause}. "
            "Nothing was imported. `lorewell import --help` lists the formats."
        )
    source.account_for_unread(kind.reasons_for_unread())
    yield from source.left
