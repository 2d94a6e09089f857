"""Runs an import: reads the whole source, then saves one undoable change."""

import contextlib
import logging
from collections.abc import Iterable
from pathlib import Path

from lorewell.importers.formats import Format, format_named
from lorewell.importers.merging import Merge
from lorewell.importers.records import Found, Home, Record, Report, Skip
from lorewell.importers.restoring import restore
from lorewell.importers.saving import Pending
from lorewell.importers.sources import Source, WrongFormat
from lorewell.memory.core.memory import Memory
from lorewell_indexer.errors import Invalid, NotFound
from lorewell_indexer.sync.index import Progress

log = logging.getLogger(__name__)


def import_store(
    memory: Memory,
    format: str,
    path: Path | None = None,
    dry_run: bool = False,
    progress: Progress | None = None,
    home: Home | None = None,
) -> Report:
    """Import the store at a path, or in its usual place. `home` files all in one scope."""
    if format.lower() == "lorewell":
        if path is None or home is not None:
            raise Invalid("Give the export's path alone: its pages keep their places.")
        return restore(memory, path, dry_run, progress)
    kind = format_named(format)
    path = path or kind.usual_place()
    if path is None or not path.expanduser().exists():
        missing = f"There is nothing at {path}. " if path else ""
        raise NotFound(f"{missing}Give the path to import {kind.title} from.")
    with contextlib.closing(Source(path, memory, progress)) as source:
        if source.path.is_dir() and memory.wiki.root.is_relative_to(source.path):
            raise Invalid(f"{source.path} holds the wiki itself. Name a folder outside it.")
        report = import_records(memory, kind.name, _checked(kind, source), dry_run, home, progress)
        if not dry_run:
            report.learned = source.past.learn(memory, report.added + report.updated)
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
        report = Merge(memory, pending, format, home).take(found)
        if not dry_run:
            pending.save(report, format)
    return report


def _checked(kind: Format, source: Source) -> Found:
    """Report whatever trips a reader as a wrong format, since readers take theirs for granted."""
    try:
        yield from kind.read(source)
        return
    except WrongFormat as error:
        cause = str(error)
    except (KeyError, TypeError, AttributeError, ValueError, IndexError) as error:
        log.info("The %s reader stopped", kind.name, exc_info=True)
        lack = f"lacks {error}" if isinstance(error, KeyError) else "has another shape"
        cause = f"an entry in {source.current} {lack}"
    raise Invalid(
        f"{source.path} is not in the {kind.name} format: {cause}. Nothing was imported. "
        "`lorewell import --help` lists the formats."
    )
