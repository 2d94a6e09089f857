"""The memories that Claude Code, Codex and Gemini CLI keep themselves."""

import contextlib
import itertools
import os
import re
from pathlib import Path, PurePath

from lorewell.importers.notes import KINDS, Note, each_note, first_line
from lorewell.importers.pages import digest
from lorewell.importers.records import GLOBAL, Found, Home, Record, Skip, moment
from lorewell.importers.sources import Source, WrongFormat
from lorewell_indexer.wiki.markdown.finding import headings
from lorewell_indexer.wiki.paths import parent, stem

_INDEX_LINE = re.compile(r"\s*+(#.*|[-*] \[[^\]]*+\]\([^)]*+\).*)?")
_GEMINI_HEADING = "## Gemini Added Memories"
_CWD = re.compile(r"\bcwd[=:] ?`?(/[^\s;,`]*+)")


def read_claude(source: Source) -> Found:
    def record(note: Note) -> Record | Skip:
        project = (source.root / note.path).parents[1].name
        if project not in homes:
            homes[project] = _claude_home(source, parent(parent(note.path)), project)
        return _memory_file(note, project, homes[project], "claude-code")

    homes: dict[str, Home] = {}
    yield from each_note(source, _some(source, r"memory/[^/]+\.md", "memory folder"), record)


def read_gemini(source: Source) -> Found:
    def record(note: Note) -> Record | Skip:
        project = (source.root / note.path).parents[1].name
        home = gemini_home(source, parent(parent(note.path)), project)
        return _memory_file(note, project, home, "gemini-cli")

    files = source.find(r"memory/[^/]+\.md")
    shared = [name for name in source.find(r"GEMINI\.md") if "/" not in name]
    if not (files or shared):
        raise WrongFormat("it has no GEMINI.md and no memory folder")
    yield from each_note(source, files, record)
    for name in shared:
        facts = gemini_memories(source.text(name))
        for fact in facts:
            fields, made = {"type": "fact", "agent": "gemini-cli"}, moment(source.modified(name))
            yield Record(digest(fact), first_line(fact), fact, fields, modified=made)
        if not facts:
            yield Skip(name, "it holds instructions, and no added memories")


def gemini_memories(text: str) -> list[str]:
    """The facts that Gemini CLI has added to the user's instructions."""
    section = re.split(r"\n(?:#|<!--)", text.partition(_GEMINI_HEADING)[2], maxsplit=1)[0]
    return [fact for item in re.split(r"\n[-*] ", section)[1:] if (fact := item.strip())]


def gemini_home(source: Source, folder: str, name: str) -> Home:
    if (marker := f"{folder}/.project_root".lstrip("/")) in source.names():
        return Home(folder=source.text(marker).strip())
    return Home(name)


def read_codex(source: Source) -> Found:
    pattern = r"(MEMORY|memory_summary|raw_memories)\.md|rollout_summaries/[^/]+\.md"
    for name in _some(source, pattern, "MEMORY.md"):
        text, made = source.text(name), moment(source.modified(name))
        if stem(name) == "raw_memories":
            yield Skip(name, "MEMORY.md is made from it")
            continue
        is_session = "rollout_summaries" in name
        for title, body in _sections(text) if stem(name) == "MEMORY" else [("", text)]:
            heading = next(iter(headings(body)), None) if is_session else None
            key, cwd = f"{stem(name)}#{title}".rstrip("#"), _CWD.search(body)
            title = title or (heading.title if heading else "Codex's summary of its memory")
            home = Home(folder=cwd[1]) if cwd and stem(name) != "memory_summary" else GLOBAL
            fields = {"type": "session" if is_session else "learning", "agent": "codex"}
            yield Record(key, title, body.strip(), fields, home, modified=made)


def _sections(text: str) -> list[tuple[str, str]]:
    tops = [heading for heading in headings(text) if heading.level == 1]
    ends = [*(heading.start for heading in tops), len(text)]
    sections = [("Codex's memory", text[: ends[0]])]
    sections += [(h.title, text[h.end : end]) for h, end in zip(tops, ends[1:], strict=True)]
    return [(title.removeprefix("Task Group: "), body) for title, body in sections if body.strip()]


def _memory_file(note: Note, project: str, home: Home, agent: str) -> Record | Skip:
    path, is_index = f"{project}/{PurePath(note.path).name}", stem(note.path) == "MEMORY"
    if is_index and all(map(_INDEX_LINE.fullmatch, note.body.splitlines())):
        return Skip(path, "it is only an index of the other files")
    metadata, name = note.table("metadata"), note.take("name")
    kind = str(metadata.pop("type", "") or note.take("type"))
    session = metadata.pop("originSessionId", "") or note.take("originsessionid")
    fields = {"type": KINDS.get(kind.lower(), kind), "agent": agent, "session": session}
    title = note.take("description") or name or note.title
    title = f"Notes kept by {agent}" if title == "MEMORY" else title
    fields |= note.header | {"metadata": metadata}
    return Record(path, title, note.body, fields, home, name or stem(path), path, (name,))


def _claude_home(source: Source, folder: str, dashed: str) -> Home:
    """The project of a Claude Code folder, named for its path with dashes for all punctuation."""
    if found := _undashed(Path("/"), dashed):
        return Home(folder=str(found))
    for name in source.names():
        if parent(name) == folder and name.endswith(".jsonl"):
            for line in itertools.islice(source.lines(name), 50):
                if line.get("cwd"):
                    return Home(folder=line["cwd"])
    return Home(re.sub(r"^-(home|Users)-[^-]+-", "", dashed).strip("-"))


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


def _some(source: Source, pattern: str, what: str) -> list[str]:
    if names := source.find(pattern):
        return names
    raise WrongFormat(f"it has no {what}")
