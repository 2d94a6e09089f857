"""Seeds a project with what its repository already says."""

from lorewell.importers.importing import import_records
from lorewell.importers.records import Record, Report
from lorewell.importers.repository import BUDGET_CHARS, gather
from lorewell.memory.core.memory import Memory


def bootstrap(memory: Memory, budget: int = BUDGET_CHARS, dry_run: bool = False) -> Report:
    gathered = gather(memory, budget)
    records = (
        Record(f"{gathered.repository}/{part.key}", part.title, part.text, part.fields, None)
        for part in gathered.parts
    )
    return import_records(memory, "bootstrap", [*records, *gathered.left_out], dry_run)
