"""Finds where a page's text has spread: to session pages, captured events and other pages."""

import re
from collections.abc import Collection, Iterable
from dataclasses import dataclass, field

from lorewell.memory.core.memory import Memory
from lorewell.memory.core.scopes import holds_prompts
from lorewell.memory.text.redaction import redactor_for
from lorewell_indexer.index.lookup import Filter
from lorewell_indexer.wiki.page import Entry, Page

_MIN_LINE_CHARS = 12
_WORD = re.compile(r"[\w+/=.-]{8,200}")
_SWITCH = re.compile(r"[A-Za-z](?=\d)|\d(?=[A-Za-z])")
# Versions, dates and commit ids are shared by work that has nothing to do with the page.
_COMMONPLACE = re.compile(r".*\d\.\d.*|.*\d{4}-\d\d-\d\d.*|[0-9a-f]{7,12}|[0-9a-f]{40}")


@dataclass(frozen=True)
class Traces:
    secrets: set[str]  # words that no other work would hold by chance
    phrases: set[str]  # its lines, and codes: these it may share with other work

    def found_in(self, text: str) -> set[str]:
        return {
            trace for traces in (self.secrets, self.phrases) for trace in traces if trace in text
        }

    def is_repeated_by(self, text: str) -> bool:
        """As `found_in`, for whole lines and words alone, which is quick enough for all history."""
        parts = {*map(str.strip, text.splitlines()), *_words(text)}
        return not (parts.isdisjoint(self.secrets) and parts.isdisjoint(self.phrases))


@dataclass
class Spread:
    sessions: dict[str, list[str]] = field(default_factory=dict)  # what goes from each such page
    texts: set[str] = field(default_factory=set)  # local state that holds one of these goes
    events: int = 0  # how many captured events do
    repeated_in: list[str] = field(default_factory=list)  # pages in which some of it stays


def traces_of(versions: Iterable[Page]) -> Traces:
    traces = Traces(set(), set())
    redact = redactor_for((), (), True)
    for page in versions:
        lines = map(str.strip, [page.title, *page.body.splitlines()])
        traces.phrases.update(
            line for line in lines if len(line) >= _MIN_LINE_CHARS and re.search(r"\w.*\w", line)
        )
        redacted = redact(page.body)
        for word in set(_words(page.body)):
            if word not in redacted and word.rpartition("=")[2] not in redacted:
                traces.secrets.add(word if word.endswith("=") else word.rpartition("=")[2])
            elif _COMMONPLACE.fullmatch(word) or not re.search("[A-Za-z]", word):
                continue
            elif len(_SWITCH.findall(word)) >= 3 and len(word) >= _MIN_LINE_CHARS:
                traces.secrets.add(word)
            elif sum(map(str.isdigit, word)) >= 4:
                traces.phrases.add(word)
    return traces


def spread_of(
    memory: Memory, versions: list[Page], traces: Traces, leaving: Collection[str]
) -> Spread:
    """Find the text to remove from session pages and events, and the pages that repeat it.

    A secret goes from every session, and a phrase only from those that the page came of: the
    sessions of its project, its folder or its author. `leaving` pages are skipped."""
    spread = Spread()
    lookup = memory.lookup
    origins = {origin for page in versions for origin in _origins_of(memory, page)}
    bodies = lookup.bodies(lookup.revisions(Filter()).keys() - set(leaving))
    holders: dict[str, tuple[Entry, set[str]]] = {}
    for entry in lookup.entries(bodies):
        about = (entry.title, entry.fields.text("description"), bodies[entry.path])
        if found := traces.found_in("\n".join(about)):
            holders[entry.path] = (entry, found)
    # What another page says too, as from a template, is not this one's own.
    common = {t for e, found in holders.values() if not _is_record(e) for t in found}
    own = traces.secrets | (traces.phrases - common)
    for path, (entry, found) in holders.items():
        is_related = not origins.isdisjoint(_origins_of(memory, entry))
        going = found & (own if is_related else traces.secrets) if _is_record(entry) else set()
        if going:
            spread.sessions[path] = sorted(going, key=len, reverse=True)
        if found - going:
            spread.repeated_in.append(path)
    _follow_into_events(memory, spread, traces, own, origins)
    return spread


def _follow_into_events(
    memory: Memory, spread: Spread, traces: Traces, own: set[str], origins: set[tuple[str, str]]
) -> None:
    """Choose the texts to purge from local state, and count the events that hold them.

    The purge goes by text, so a phrase that an unrelated event holds is left out."""
    sql = """SELECT text, detail, session, project, folder
             FROM events LEFT JOIN sessions ON sessions.id = events.session"""
    related = []
    unrelated = []
    for row in memory.wiki.state.database.rows(sql):
        parts = [part for part in (row["text"], row["detail"]) if traces.found_in(part or "")]
        if origins.isdisjoint((key, row[key]) for key in ("session", "project", "folder")):
            unrelated += parts
        else:
            related += [part for part in parts if traces.found_in(part) & own]
    texts = {text for text in (*own, *related) if not any(text in other for other in unrelated)}
    spread.texts = texts | traces.secrets
    spread.events = sum(any(t in part for t in spread.texts) for part in related + unrelated)


def _is_record(entry: Entry) -> bool:
    """Whether Lorewell wrote the page from what was said in a session."""
    if entry.type == "session" and "captured" in entry.fields:
        return True
    return holds_prompts(entry.path) and entry.type in ("session", "handoff")


def _origins_of(memory: Memory, entry: Entry) -> set[tuple[str, str]]:
    scope = memory.scopes.place(entry.path).scope
    named = {(key, entry.fields.text(key)) for key in ("session", "folder") if key in entry.fields}
    return named | ({("project", scope.project)} if scope else set())


def _words(text: str) -> Iterable[str]:
    return (word.strip(".") for word in _WORD.findall(text))
