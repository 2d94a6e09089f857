"""Seeds a project with what its repository already says, and keeps those copies in step."""

import logging
from collections.abc import Iterator

from lorewell.importers.importing import import_records
from lorewell.importers.records import Record, Report
from lorewell.importers.repository import BUDGET_CHARS, Gathered, gather
from lorewell.memory.core.memory import Memory
from lorewell.memory.pages import seals
from lorewell.memory.search import reader
from lorewell.memory.validity import copies
from lorewell_indexer.errors import LorewellError

log = logging.getLogger(__name__)


def bootstrap(memory: Memory, budget: int = BUDGET_CHARS, dry_run: bool = False) -> Report:
    gathered = gather(memory, budget)
    return import_records(memory, copies.FORMAT, [*_records(gathered), *gathered.left_out], dry_run)


def follow_sources(memory: Memory) -> None:
    """Copy again the files that have changed. A page that someone has edited is left alone.

    Only the main checkout counts, or each worktree's session would undo the last one's.
    """
    identity = memory.identity
    if not (identity and identity.checkout) or identity.git_folder != identity.common_folder:
        return
    keeper = memory.acting(kind="upkeep", name=copies.FORMAT, session="", model="")
    try:
        changed = copies.outdated(memory, copies.seeded(memory))
        sources = {
            source
            for path, source in changed.items()
            if (identity.checkout / source).is_file()
            if seals.is_untouched(reader.read(memory, path))
        }
        if sources and (gathered := gather(keeper, only=sources)).parts:
            import_records(keeper, copies.FORMAT, _records(gathered))
    except (LorewellError, OSError) as error:  # Meanwhile those copies are marked, and not pushed.
        log.warning("The pages from bootstrap could not follow their files: %s", error)


def _records(gathered: Gathered) -> Iterator[Record]:
    for part in gathered.parts:
        yield Record(f"{gathered.repository}/{part.key}", part.title, part.text, part.fields, None)
