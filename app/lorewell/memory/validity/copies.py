"""The pages that `bootstrap` copied from a repository's files, and whether each still matches."""

import contextlib
import re
from collections.abc import Iterable
from pathlib import Path

from lorewell.memory.core.memory import Memory
from lorewell.memory.core.team_pages.other_tools import APPLIES
from lorewell.memory.core.team_pages.reading import is_trusted
from lorewell.memory.text.data_files import table_beside
from lorewell_indexer.errors import Invalid
from lorewell_indexer.wiki.mounts import within_mount
from lorewell_indexer.wiki.page import Entry, plain_lines, read_bytes, revision_of
from lorewell_indexer.wiki.paths import is_under

FORMAT = "bootstrap"
COPIED = "copied"  # the header key that holds the revision of the file
_HOSTS = table_beside(__file__)
_USUALLY_LOADED = r"(.*/)?AGENTS\.md"
_IMPORT = re.compile(r"(?<!\S)@(?:\./)?(\S+)")


def seeded(memory: Memory) -> list[Entry]:
    """Every live page that `bootstrap` made."""

    def work_out() -> list[Entry]:
        paths = (
            p for origin, p in memory.lookup.facts("origin") if origin.startswith(FORMAT + ":")
        )
        return memory.lookup.entries(p for p in paths if memory.scopes.place(p).is_filed)

    return memory.wiki.derived("seeded", work_out, of_notes=True)


def source_of(entry: Entry) -> str:
    """The file that a page is a copy of, from the top of the checkout, or nothing."""
    origin = entry.fields.text("origin")
    source = "".join(entry.fields.each("refs")[:1])
    is_copy = origin.startswith(f"{FORMAT}:") and source and origin.endswith(f"/{source}")
    is_inside = not source.startswith("/") and ".." not in source.split("/")
    return source if is_copy and is_inside and entry.type != "abandoned" else ""


def revision_at(file: Path) -> str:
    """A file's revision, whatever its line ends. Nothing for a file that cannot be read."""
    return revision_of(text.encode()) if (text := _text(file)) else ""


def outdated(memory: Memory, entries: Iterable[Entry]) -> dict[str, str]:
    """The source of each of these copies that no longer matches it in the caller's checkout."""
    sources = [(entry, source) for entry in entries if (source := source_of(entry))]
    if not sources or not (top := _checkout(memory)):
        return {}
    return {
        entry.path: source
        for entry, source in sources
        if _is_ours(memory, entry) and revision_at(top / source) != entry.fields.text(COPIED)
    }


def unwanted(memory: Memory) -> frozenset[str]:
    """The pages not to give unasked: references, outdated copies, and what the host loads."""
    pages = seeded(memory)
    references = {entry.path for entry in pages if entry.type == "reference" and not entry.pinned}
    rest = [e for e in pages if e.path not in references and source_of(e) and _is_ours(memory, e)]
    loaded = {entry.path for entry in rest if _is_loaded(memory, entry)}
    return frozenset(references.union(loaded, outdated(memory, rest), _loaded_of_team(memory)))


def _loaded_of_team(memory: Memory) -> list[str]:
    """The team's rule files that the caller's host loads itself.

    Trusted ones are left out: the user's approval adds to them, so those are still given."""
    if not memory.team or memory.caller.kind != "agent":
        return []
    loads = re.compile(_HOSTS["loads"].get(memory.caller.name, _USUALLY_LOADED))
    rules = (path for _, path in memory.lookup.facts(APPLIES) if is_under(path, memory.team.mount))
    own = memory.lookup.entries(path for path in rules if loads.fullmatch(within_mount(path)))
    return [entry.path for entry in own if not is_trusted(entry)]


def _is_loaded(memory: Memory, entry: Entry) -> bool:
    host = memory.caller.name
    top = _checkout(memory)
    source = source_of(entry)
    if memory.caller.kind != "agent":
        return False
    if re.fullmatch(_HOSTS["loads"].get(host, _USUALLY_LOADED), source):
        return True
    if not top or not (name := _HOSTS["imports_through"].get(host)):
        return False
    own = _text(top / name)
    copy = memory.lookup.bodies([entry.path]).get(entry.path, "").strip()
    return source in _IMPORT.findall(own) or copy in own or own == _text(top / source)


def _text(file: Path) -> str:
    with contextlib.suppress(OSError, ValueError, Invalid):
        return plain_lines(read_bytes(file).decode("utf-8-sig", "replace"))
    return ""


def _checkout(memory: Memory) -> Path | None:
    return memory.identity.checkout if memory.identity and not memory.caller.project else None


def _is_ours(memory: Memory, entry: Entry) -> bool:
    scope = memory.scopes.place(entry.path).scope
    project = memory.project
    return bool(scope and project and scope.project == project.project)
