"""Reads the memory that Codex keeps itself."""

import re
from collections import Counter

from lorewell.importers.notes import Note, each_note
from lorewell.importers.records import GLOBAL, Found, Home, Record, moment
from lorewell.importers.sources import Source, WrongFormat
from lorewell_indexer.wiki.markdown.finding import headings
from lorewell_indexer.wiki.paths import stem

_CWD = re.compile(r"\bcwd[=:] ?`?(/[^\s;,`]*+)")


def read(source: Source) -> Found:
    def record(note: Note) -> Record:
        file = source.file(note.path)
        is_skill = file.name == "SKILL.md"
        key = f"{_version(source, note.path)}{file.parent.name}/{file.stem}"
        fields = {"type": "procedure" if is_skill else "note", "agent": "codex"}
        title = note.take("name") or note.title
        return Record(key, title, note.body, note.header | fields)

    summaries = source.find(r"(MEMORY|memory_summary)\.md|rollout_summaries/[^/]+\.md")
    notes = source.find(r"skills/[^/]+/SKILL\.md|extensions/ad_hoc/notes/[^/]+\.md")
    if not (summaries or notes):
        raise WrongFormat("it has no MEMORY.md")
    for name in summaries:
        with source.left.guard(name):
            yield from _summary(source, name)
    yield from each_note(source, notes, record)


def _version(source: Source, name: str) -> str:
    """Return a prefix for the store's version, as both versions use the same file names."""
    return "v2/" if "memories_v2" in source.file(name).parts else ""


def _summary(source: Source, name: str) -> Found:
    text = source.text(name)
    made = moment(source.modified(name))
    is_session = "rollout_summaries" in str(source.file(name))
    titles = Counter[str]()
    for title, body in _sections(text) if stem(name) == "MEMORY" else [("", text)]:
        heading = next(iter(headings(body)), None) if is_session else None
        key = f"{_version(source, name)}{stem(name)}#{title}".rstrip("#")
        cwd = _CWD.search(body)
        titles[title] += 1
        key += f"#{titles[title]}" if titles[title] > 1 else ""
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
