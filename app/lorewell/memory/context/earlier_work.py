"""Finds the earlier sessions that worked on what this one is turning to.

It judges by the files read or named since the session last changed one, by the words of its
prompts and searches, and by branch and recency. `tests/benchmarks/sessions.py` derives the weights.
"""

import math
import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cache

from lorewell.memory.core.memory import Memory
from lorewell.memory.search.reach import Reach, filter_for
from lorewell.memory.sessions import session_store, shell_commands
from lorewell.memory.sessions.digests import relative
from lorewell.memory.sessions.page_turns import turns_of
from lorewell.memory.sessions.prompts import topic_words
from lorewell.memory.sessions.session_pages import CHANGED
from lorewell.memory.sessions.session_store import Event
from lorewell_indexer.search.analysis import tokens
from lorewell_indexer.search.query import Query
from lorewell_indexer.sync.finder import Match, Matches
from lorewell_indexer.sync.lookup import Filter
from lorewell_indexer.wiki.page import Entry
from lorewell_indexer.wiki.paths import fold

# The log-odds that a session changed the files which this one will.
WEIGHTS = {
    "base": -4.0,
    "read": 3.1,
    "named": 4.1,
    "words": 2.0,
    "recency": 0.3,
    "branch": 1.8,
    "changed_files": 0.9,
}
THRESHOLD = -1.6  # one chance in six
MAX_NAMED = 4  # between one change to a file and the next
_SAME_SUBJECT, _SUBJECT_WORDS = 0.7, 3
_EVENTS = 150
_QUERY_CHARS = 4000
_CANDIDATES = 12  # by each kind of evidence
_FILE_NAME = re.compile(r"[\w./@-]{1,300}\.[A-Za-z]\w{0,9}")
_TRUNKS = ("", "main", "master", "develop", "trunk")


@dataclass(frozen=True)
class Focus:
    """What a session has turned to since it last changed a file. Paths are folded."""

    since: float
    text: str
    read: frozenset[str]
    named: frozenset[str]


@dataclass(frozen=True)
class Candidate:
    entry: Entry
    signs: dict[str, float]  # each from 0 to 1
    files: list[str]  # that it changed and this session is looking at, the rarest first
    has_subject: bool  # one passage holds most of the prompt's words

    @property
    def score(self) -> float:
        return sum(WEIGHTS[name] * value for name, value in self.signs.items())

    @property
    def passes(self) -> bool:
        """An inquiry that changed no file is told by its words alone."""
        return self.score >= THRESHOLD or self.has_subject


class ChangedFiles:
    """Which of a project's sessions changed which files. A file that few did says the most."""

    def __init__(self, sessions: int = 0) -> None:
        self._sessions = sessions
        self._files: dict[str, frozenset[str]] = {}  # by page
        self._pages: dict[str, frozenset[str]] = {}  # by file
        self._by_name: dict[str, frozenset[str]] = {}
        self.weight = cache(self._weight)
        self._total = cache(lambda page: sum(map(self.weight, self._files[page])))

    def __contains__(self, page: str) -> bool:
        return bool(self._files.get(page))

    def updated(self, sessions: int, files: Mapping[str, Collection[str]]) -> "ChangedFiles":
        """A copy, with these pages' files in place of those that they had."""
        new = ChangedFiles(sessions)
        new._files = self._files | {page: frozenset(own) for page, own in files.items()}
        new._pages, new._by_name = self._pages.copy(), self._by_name.copy()
        gained = defaultdict(list)
        for page, own in files.items():
            for file in self._files.get(page, ()):
                new._pages[file] -= {page}
            for file in own:
                gained[file].append(page)
        for file, pages in gained.items():
            new._pages[file] = new._pages.get(file, frozenset()).union(pages)
            name = file.rpartition("/")[2]
            new._by_name[name] = new._by_name.get(name, frozenset()) | {file}
        return new

    def _weight(self, file: str) -> float:
        # The two more keep a file telling in a project with a session or two.
        return math.log((self._sessions + 2) / max(1, len(self._pages.get(file, ())))) ** 2

    def named_in(self, text: str) -> frozenset[str]:
        """The known files that a text names, by their whole path or its end."""
        found: set[str] = set()
        for name in set(_FILE_NAME.findall(fold(text))):
            name = name.lstrip("@").removeprefix("./")
            files = self._by_name.get(name.rpartition("/")[2], ())
            fitting = [f for f in files if f"/{f}".endswith(f"/{name}") or name.endswith(f"/{f}")]
            found.update(fitting if len(fitting) <= 2 else ())
        return frozenset(found)

    def shared(self, files: Iterable[str]) -> dict[str, list[str]]:
        """For each session's page, those of these files that it changed."""
        found = defaultdict(list)
        for file in files:
            for page in self._pages.get(file, ()):
                found[page].append(file)
        return found

    def likeness(self, files: frozenset[str]) -> dict[str, float]:
        """The cosine between these files and each session's."""
        total = sum(map(self.weight, files))
        return {
            page: sum(map(self.weight, both)) / math.sqrt(total * self._total(page))
            for page, both in self.shared(files).items()
        }


def session_folders(memory: Memory) -> Filter:
    """The session pages that the caller may see: its project's or, with none, the global ones."""
    within = filter_for(memory, Reach(unfiled=False, shared=memory.project is None))
    folders = (folder for folder in within.folders or () if folder.endswith("/sessions"))
    return Filter(frozenset(folders), hidden=within.hidden)


def changed_files(memory: Memory, within: Filter) -> ChangedFiles:
    lookup, within = memory.lookup, Filter(within.folders)

    def work_out() -> ChangedFiles:
        files, pages = defaultdict(list), lookup.revisions(within)
        for file, page in lookup.facts(CHANGED):
            if page in pages:
                files[page].append(file)
        return ChangedFiles().updated(len(pages), files)

    def follow(known: ChangedFiles, paths: set[str]) -> ChangedFiles:
        present = lookup.listing(replace(within, only=frozenset(paths)))
        files = {entry.path: list(map(fold, entry.fields.each(CHANGED))) for entry in present}
        gone = {path: list[str]() for path in paths if path in known}
        return known.updated(lookup.count(within), gone | files)

    return memory.wiki.derived.followed((CHANGED, within), work_out, follow)


def look_back(memory: Memory, root: str) -> tuple[Focus, list[Candidate]] | None:
    """The candidates, best first. None while the session is busy changing files."""
    events = session_store.events_since_change(memory, _EVENTS) if memory.project else []
    start = next((at for at, event in enumerate(events) if event.kind == "prompt"), None)
    if start is None or not (within := session_folders(memory)).folders:
        return None
    index = changed_files(memory, within)
    focus = _focus(events[start:], root, index)
    found = _candidates(memory, within, index, focus)
    return focus, sorted(found, key=lambda candidate: (not candidate.passes, -candidate.score))


def _focus(events: Sequence[Event], root: str, index: ChangedFiles) -> Focus:
    prompts = [e.text for e in reversed(events) if e.kind == "prompt" and topic_words(e.text)]
    searches = [e.text for e in events if e.kind == "search"]
    commands = (event.text for event in events if event.kind == "command")
    searches += [word for command in commands for word in shell_commands.searched_for(command)]
    read = (fold(relative(event.text, root)) for event in events if event.kind == "read")
    asked = "\n".join(prompts)[:_QUERY_CHARS]
    return Focus(
        events[0].time,
        "\n".join([asked, *searches[:5]]).strip()[: 2 * _QUERY_CHARS],
        frozenset(path for path in read if not path.startswith("/")),
        index.named_in(asked),
    )


def _candidates(
    memory: Memory, within: Filter, index: ChangedFiles, focus: Focus
) -> list[Candidate]:
    derived = memory.wiki.derived
    words, alike = derived(
        ("like", within, focus.text), lambda: _by_words(memory, within, focus.text)
    )
    recent = derived(("recent sessions", within), lambda: _recent(memory, within))
    read, named = index.likeness(focus.read), index.likeness(focus.named)
    shared = index.shared(focus.read | focus.named)
    paths = {
        path
        for scores in (read, named, words)
        for path in sorted(scores, key=lambda path: (-scores[path], path))[:_CANDIDATES]
    }
    branch = memory.identity.head()[0] if memory.identity else ""
    found = []
    for entry in memory.lookup.entries(paths - within.hidden):
        path, files = (
            entry.path,
            sorted(shared.get(entry.path, ()), key=lambda f: (-index.weight(f), f)),
        )
        signs = {
            "base": 1,
            "read": math.sqrt(read.get(path, 0)),
            "named": math.sqrt(named.get(path, 0)),
            "words": words.get(path, 0),
            "recency": 1 / (1 + recent.index(path)) if path in recent else 0,
            "branch": branch not in _TRUNKS and entry.fields.text("branch") == branch,
            "changed_files": path in index,
        }
        if entry.type == "session" and entry.fields.text("session") != memory.caller.session:
            found.append(Candidate(entry, signs, files, path == alike))
    return found


def _by_words(memory: Memory, within: Filter, text: str) -> tuple[dict[str, float], str]:
    """Each page's keyword score from 0 to 1, and the best page if it is on the same subject."""
    query = Query(text, exact=True, literal=True, hurried=True)
    matches = memory.wiki.index.search(query, within, _CANDIDATES, None, now=memory.now())
    if not matches.found:
        return {}, ""
    # A word or two match many pages fully, and say little.
    most = 2 * matches.rarest_idf * (2 + sum(term.rarity for term in matches.terms))
    scores = {m.entry.path: min(1, m.evidence.page_bm25 / most) for m in matches.found}
    best, is_telling = matches.found[0], len({*topic_words(text)}) >= _SUBJECT_WORDS
    # A session whose only answer was "Done." has nothing to tell.
    is_telling = is_telling and any(len(topic_words(t.answer)) > 1 for t in turns_of(best.body))
    return scores, best.entry.path if is_telling and held_share(
        best, matches
    ) >= _SAME_SUBJECT else ""


def held_share(match: Match, matches: Matches) -> float:
    """How much of a query a page's title and best passage hold, rare words counting most."""
    held = set(tokens(f"{match.entry.title} {match.about} {match.passage}"))
    shared = sum(term.rarity for term in matches.terms if not held.isdisjoint(term.options))
    return shared / (sum(term.rarity for term in matches.terms) or 1)


def _recent(memory: Memory, within: Filter) -> list[str]:
    entries = memory.lookup.listing(within, "recent", _CANDIDATES)
    entries.sort(key=lambda entry: (entry.updated, entry.modified), reverse=True)
    return [entry.path for entry in entries]
