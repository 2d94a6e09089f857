"""Arguments that several tools take."""

from typing import Annotated

from pydantic import BeforeValidator

from lorewell.memory.core.memory import Memory
from lorewell.memory.search.reach import known_project
from lorewell_indexer.wiki.fields import given_items, quoted_items


def as_items(value: object) -> object:
    """Models often send one string where a list is asked for."""
    return given_items(value) if isinstance(value, str) else value


def _as_lines(value: object) -> object:
    if not isinstance(value, str):
        return value
    return value.splitlines() if (quoted := quoted_items(value)) is None else quoted


Names = Annotated[list[str], BeforeValidator(as_items)]
Lines = Annotated[list[str], BeforeValidator(_as_lines)]
# A text in an annotation describes the argument to agents.
Ref = Annotated[str, "A path, id or title"]
When = Annotated[str, "A date, or an age such as 7d"]


def in_project(memory: Memory, project: str, may_be_new: bool = False) -> Memory:
    """Only a caller with no folder starts a project by naming it: elsewhere that is a typo."""
    if not project:
        return memory
    is_new = may_be_new and not memory.caller.is_local and memory.scopes.project(project) is None
    return memory.acting(project=project if is_new else known_project(memory, project).project)
