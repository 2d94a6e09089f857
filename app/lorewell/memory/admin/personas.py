"""Personas: separate memories within one wiki."""

from collections import Counter
from dataclasses import dataclass

from lorewell.memory.core.caller import ALL_PERSONAS
from lorewell.memory.core.memory import Memory
from lorewell.memory.core.scopes import ARCHIVE, Scope
from lorewell.memory.pages.placement import ensure_persona
from lorewell.memory.pages.removal import archive_paths
from lorewell.memory.pages.updates import clean_body, set_header
from lorewell.memory.settings import config_edits
from lorewell_indexer.errors import Conflict, NotFound, Refused
from lorewell_indexer.index.folder import walk
from lorewell_indexer.index.lookup import Filter
from lorewell_indexer.wiki import edits
from lorewell_indexer.wiki.fields import FALSE_WORDS
from lorewell_indexer.wiki.paths import is_page


@dataclass(frozen=True)
class Persona:
    name: str
    pages: int
    shared: bool  # whether it reads shared memory
    current: bool


def list_personas(memory: Memory) -> list[Persona]:
    counts: Counter[str] = Counter()
    for folder, count in memory.lookup.folder_counts(Filter()).items():
        if (place := memory.scopes.folder_place(folder)).scope and place.is_filed:
            counts[place.scope.persona] += count
    return [
        Persona(
            scope.persona,
            counts[scope.persona] - 1,  # Its own file.
            (scope.fields.word("shared") or "true") not in FALSE_WORDS,
            scope.persona == memory.persona,
        )
        for scope in memory.scopes.personas
    ]


def add(memory: Memory, name: str, shared: bool = True, guidance: str = "") -> str:
    """Create a persona, and return the name that it goes by."""
    with memory.change(f"Add persona {name}") as draft:
        if known := memory.scopes.persona(name):
            raise Conflict(f"There is already a persona {known.persona}. Choose another name.")
        scope = ensure_persona(memory, draft, name)
        set_header(draft, scope.file, {"shared": None if shared else "false"})
        guidance = clean_body(memory.writing_to(scope), guidance)
        draft.write(scope.file, edits.append(draft.text(scope.file), guidance))
        return scope.persona


def set_shared(memory: Memory, name: str, shared: bool) -> str:
    scope = _known(memory, name)
    verb = "Let persona {} read" if shared else "Keep persona {} from"
    with memory.change(f"{verb.format(scope.persona)} shared memory") as draft:
        set_header(draft, scope.file, {"shared": None if shared else "false"})
    return scope.persona


def use(memory: Memory, name: str) -> str:
    """Make a persona the default on this machine. With no name, there is no default."""
    chosen = _known(memory, name).persona if name else ""
    config_edits.store(memory.wiki.home, ["persona"], chosen or None)
    return chosen


def delete(memory: Memory, name: str) -> list[str]:
    """Delete a persona and its pages, as one undoable change. Returns the pages."""
    if memory.caller.kind != "person":
        raise Refused("Only a person can delete a persona, with `lorewell persona delete`.")
    with memory.change(f"Delete persona {name}") as draft:
        memory.wiki.refresh()
        scope = _known(memory, name)
        wiki = memory.wiki
        live, archived = (
            [path for path, _ in walk(wiki.root, folder, pages_only=False)]
            for folder in (scope.folder, f"{ARCHIVE}/{scope.folder}")
        )
        # Git does not hold these, so the archive does. They stay hidden from other personas.
        local = {path for path in live + archived if wiki.is_local(path)}
        for path in {*live, *archived} - local:
            draft.put(path, None)
        archive_paths(memory.acting(persona=ALL_PERSONAS), draft, sorted(local.intersection(live)))
        is_default = memory.scopes.persona(memory.config.persona) == scope
    if is_default:  # Or the next write would make it again.
        use(memory, "")
    return sorted(path for path in live if is_page(path) and path != scope.file)


def _known(memory: Memory, name: str) -> Scope:
    if scope := memory.scopes.persona(name):
        return scope
    names = ", ".join(scope.persona for scope in memory.scopes.personas) or "none yet"
    raise NotFound(f"There is no persona {name!r}. The personas: {names}.")
