"""Arguments that several tools take."""

from typing import Annotated

from pydantic import BeforeValidator

from lorewell.memory.core.memory import Memory
from lorewell.memory.search.reach import known_project
from lorewell_indexer.wiki.fields import split_items

# Models often send one string where a list is asked for.
Names = Annotated[list[str], BeforeValidator(lambda v: split_items(v) if isinstance(v, str) else v)]
Lines = Annotated[list[str], BeforeValidator(lambda v: v.splitlines() if isinstance(v, str) else v)]


def in_project(memory: Memory, project: str, may_be_new: bool = False) -> Memory:
    """Only a caller with no folder starts a project by naming it: elsewhere that is a typo."""
    if not project:
        return memory
    is_new = may_be_new and not memory.caller.is_local and memory.scopes.project(project) is None
    return memory.acting(project=project if is_new else known_project(memory, project).project)
