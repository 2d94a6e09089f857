"""Reads the memory folders that Claude Code and Gemini CLI keep themselves."""

import contextlib
import hashlib
import itertools
import os
import re
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

from lorewell.hosts.adapters import claude_folder, gemini_folder
from lorewell.hosts.files import shown
from lorewell.importers.homes import home_of_file
from lorewell.importers.notes import KINDS, Note, each_note, first_line
from lorewell.importers.records import GLOBAL, Found, Home, Record, Skip, moment
from lorewell.importers.sources import Source, WrongFormat
from lorewell.memory.pages.seals import digest
from lorewell_indexer.wiki.paths import parent, stem

_INDEX_LINE = re.compile(r"\s*+(#.*|[-*] \[[^\]]*+\]\([^)]*+\).*)?")
_GEMINI_HEADING = "## Gemini Added Memories"
_DASHED = re.compile(r"([A-Za-z]-)?-.*")
_HASHED = re.compile(r"[0-9a-f]{64}")


def read_claude(source: Source) -> Found:
    if not (folders := _memory_folders(source)):
        raise WrongFormat("it has no memory folder")
    yield from _notes(source, folders, "claude-code", _claude_home)


def read_gemini(source: Source) -> Found:
    def home(source: Source, folder: Path) -> Home:
        return gemini_home(source, folder.parent)

    folders = _memory_folders(source)
    shared = [name for name in source.find(r"GEMINI\.md") if "/" not in name]
    if not (folders or shared):
        raise WrongFormat("it has no GEMINI.md and no memory folder")
    yield from _notes(source, folders, "gemini-cli", home)
    for name in shared:
        with source.left.guard(name):
            yield from _added_memories(source, name)


def gemini_memories(text: str) -> list[str]:
    """The facts that Gemini CLI has added to the user's instructions."""
    section = re.split(r"\n(?:#|<!--)", text.partition(_GEMINI_HEADING)[2], maxsplit=1)[0]
    return [fact for item in re.split(r"\n[-*] ", section)[1:] if (fact := item.strip())]


def gemini_home(source: Source, folder: Path) -> Home:
    """The project of one of Gemini CLI's folders. Older ones are named by a hash of its path."""
    marker = folder / ".project_root"
    top = source.file("")
    if marker.is_relative_to(top) and source.has(name := marker.relative_to(top).as_posix()):
        return Home(folder=source.text(name).strip())
    if not _HASHED.fullmatch(folder.name):
        return Home(folder.name)
    for known in _known_folders(source):
        if hashlib.sha256(os.fsencode(known)).hexdigest() == folder.name:
            return Home(folder=known)
    return Home(f"gemini-{folder.name[:8]}")


def _known_folders(source: Source) -> Iterator[str]:
    if here := source.memory.caller.cwd:
        yield from map(str, (Path(here), *Path(here).parents))
    yield from (source.text(n).strip() for n in source.names() if n.endswith(".project_root"))


def _added_memories(source: Source, name: str) -> Found:
    file = source.file(name)
    made = moment(source.modified(name))
    home = (None if file.parent == gemini_folder().resolve() else home_of_file(file)) or GLOBAL
    for fact in (facts := gemini_memories(source.text(name))):
        key = digest([home.folder, fact] if home.folder else fact)
        fields = {"type": "fact", "agent": "gemini-cli"}
        yield Record(key, first_line(fact), fact, fields, home, modified=made)
    if not facts:
        yield Skip(name, "it holds instructions, and no added memories")


def _memory_folders(source: Source) -> dict[Path, list[str]]:
    """The notes in and below each folder that is named `memory`, or that has a MEMORY.md."""
    files = {name: source.file(name) for name in source.find(r"[^/]+\.md")}
    tops = {f.parent for f in files.values() if f.parent.name == "memory" or f.stem == "MEMORY"}
    folders: dict[Path, list[str]] = {}
    for name, file in files.items():
        if top := next((folder for folder in reversed(file.parents) if folder in tops), None):
            folders.setdefault(top, []).append(name)
    return folders


def _notes(
    source: Source,
    folders: dict[Path, list[str]],
    agent: str,
    home_of: Callable[[Source, Path], Home | None],
) -> Found:
    def record(folder: Path, home: Home | None, note: Note) -> Record | Skip:
        # Every repository's `.claude` has the same name, so there it takes the whole path.
        is_named = folder.name == "memory" and not folder.parent.name.startswith(".")
        label = folder.parent.name if is_named else shown(folder).lstrip("/")
        path = f"{label}/{source.file(note.path).relative_to(folder).as_posix()}"
        return _memory_file(note, path, home, agent)

    for folder, names in folders.items():
        with source.left.guard(shown(folder)):
            yield from each_note(source, names, partial(record, folder, home_of(source, folder)))


def _memory_file(note: Note, path: str, home: Home | None, agent: str) -> Record | Skip:
    if stem(path) == "MEMORY" and all(map(_INDEX_LINE.fullmatch, note.body.splitlines())):
        return Skip(path, "it is only an index of the other files")
    metadata = note.table("metadata")
    name = note.take("name")
    kind = str(metadata.pop("type", "") or note.take("type"))
    session = metadata.pop("originSessionId", "") or note.take("originsessionid")
    fields = {"type": KINDS.get(kind.lower(), kind), "agent": agent, "session": session}
    title = note.take("description") or name or note.title
    title = f"Notes kept by {agent}" if title == "MEMORY" else title
    fields |= note.header | {"metadata": metadata}
    return Record(path, title, note.body, fields, home, name or stem(path), path, (name,))


def _claude_home(source: Source, folder: Path) -> Home | None:
    """The project of a memory folder: the one that it is named for, or the one that it lies in."""
    owner = folder.parent
    if _DASHED.fullmatch(owner.name):
        return _dashed_home(source, owner)
    if any(
        folder.is_relative_to(top.resolve()) for top in (claude_folder(), Path.home() / ".claude")
    ):
        return GLOBAL
    if home := home_of_file(folder / "MEMORY.md"):
        return home
    if settings := next((above for above in folder.parents if above.name == ".claude"), None):
        return Home(folder=str(settings.parent)) if settings.is_dir() else None
    return Home(owner.name) if folder.name == "memory" else GLOBAL


def _dashed_home(source: Source, folder: Path) -> Home:
    """The project of a folder that is named for its path, with dashes for all punctuation."""
    if found := _undashed(Path("/"), folder.name):
        return Home(folder=str(found))
    for name in source.names():
        if name.endswith(".jsonl") and source.file(parent(name)) == folder:
            for _, line in itertools.islice(source.lines(name, peeks=True), 50):
                if line.get("cwd"):
                    return Home(folder=line["cwd"])
    return Home(re.sub(r"^([A-Za-z]-)?-(home|Users)-[^-]+-", "", folder.name).strip("-"))


def _undashed(folder: Path, rest: str) -> Path | None:
    if not rest:
        return folder
    with contextlib.suppress(OSError):
        for name in os.listdir(folder):
            step = "-" + re.sub(r"[^A-Za-z0-9]", "-", name)
            if f"{rest}-".startswith(f"{step}-") and (
                found := _undashed(folder / name, rest.removeprefix(step))
            ):
                return found
    return None
