"""Turns memory off and on for agents. The pages stay where they are."""

from dataclasses import dataclass

from lorewell.memory.core.memory import Memory
from lorewell.memory.core.scopes import Scope
from lorewell.memory.pages.placement import own_project
from lorewell.memory.pages.updates import set_header
from lorewell.memory.search.reach import known_project
from lorewell.memory.settings import config_edits
from lorewell_indexer.errors import Invalid, Refused
from lorewell_indexer.wiki.fields import FALSE_WORDS, TRUE_WORDS

POSITIONS = ("follow", "on", "off")


@dataclass(frozen=True)
class Switches:
    enabled: bool  # the global switch
    project: str
    position: str  # the project's: follow, on or off
    on: bool  # what comes of the two


def is_on(memory: Memory) -> bool:
    """Whether agents get and keep memory where this caller stands."""
    return is_on_in(memory, memory.project)


def is_on_in(memory: Memory, project: Scope | None) -> bool:
    position = position_of(project)
    return memory.config.enabled if position == "follow" else position == "on"


def position_of(project: Scope | None) -> str:
    word = project.fields.word("memory") if project else ""
    return "on" if word in TRUE_WORDS else "off" if word and word in FALSE_WORDS else "follow"


def switches(memory: Memory, project: str = "") -> Switches:
    memory = memory.next_request()  # With the settings as they are now.
    scope = known_project(memory, project) if project else memory.project
    name = scope.project if scope else ""
    return Switches(memory.config.enabled, name, position_of(scope), is_on_in(memory, scope))


def switch_globally(memory: Memory, on: bool) -> Switches:
    if not on:
        _check_no_guard_ends(memory)
    config_edits.store(memory.wiki.home, ["enabled"], on)
    return switches(memory)


def switch_project(memory: Memory, position: str, project: str = "") -> Switches:
    """Set a project's switch to follow, on or off. With no project named, it is the caller's."""
    if position not in POSITIONS:
        raise Invalid(f"A project's switch is one of {', '.join(POSITIONS)}, not {position!r}.")
    if position == "off":
        _check_no_guard_ends(memory)
    with memory.change("Switch memory") as draft:
        scope = known_project(memory, project) if project else own_project(memory, draft)
        if scope is None:
            raise Invalid("There is no current project. Name one with --project.")
        set_header(draft, scope.file, {"memory": None if position == "follow" else position})
        draft.note.summary = f"Set memory in {scope.project} to {position}"
    return switches(memory, project)


def _check_no_guard_ends(memory: Memory) -> None:
    if memory.caller.kind == "agent":
        tied = memory.lookup.entries({path for _, path in memory.lookup.facts("commands", "files")})
        if any(entry.fields.flag("guard") and memory.can_see_page(entry) for entry in tied):
            raise Refused("That would end the user's guards. Ask them to run `lorewell off`.")
