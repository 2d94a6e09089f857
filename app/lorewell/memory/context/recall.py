"""Recall at the moment of need: on a prompt, on a file, and on an error. It changes nothing."""

import os
import re
from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import lru_cache

from lorewell.memory.context.relevance import MAX_RECALLED, relevant
from lorewell.memory.core.memory import Memory
from lorewell.memory.search import refs
from lorewell.memory.search.queries import Hit
from lorewell.memory.search.reach import Reach, filter_for
from lorewell.memory.sessions.digests import relative
from lorewell.memory.sessions.injection_log import Given
from lorewell.memory.text import globs
from lorewell.memory.text.agent_text import (
    MAX_HOOK_BYTES,
    WHOLE_BODY_CHARS,
    Budget,
    entry_text,
    heading,
)
from lorewell.memory.validity.staleness import cautions
from lorewell_indexer.search.query import Query
from lorewell_indexer.search.stopwords import STOP_WORDS
from lorewell_indexer.wiki.paths import fold, parent

_MAX_PROMPT_CHARS = 50_000
_MAX_NAMES = 40
_NAMED_BODY_CHARS = 2000
_WIKILINK = re.compile(r"\[\[[^\[\]\n]{1,300}+\]\]")
# An id holds a digit, which spares looking up every word.
_ID = re.compile(r"(?<![\w-])(?=[\w-]{0,80}?\d)[\w-]{5,100}+")
_ERROR_CODE = re.compile(
    r"\b(?:(?:ERR|ERROR|E)_[A-Z0-9_]{3,60}+|E[A-Z]{5,15}+|[A-Z]{1,4}+\d{3,5}+)\b"
)
_NOT_CODES = frozenset(("ERRORS", "EXCEPTION", "EXPECTED", "ELIFECYCLE", "ENOENT", "SHA256"))
_LETTERS = re.compile(r"[^\W\d_]+")
_WILDCARD = re.compile(r"[*?\[]")
_PHRASE_WORDS, _TELLING_WORDS = 4, 3
_CANDIDATES = 8


@dataclass(frozen=True)
class Recalled:
    given: Given
    body: str = ""
    passage: str = ""
    note: str = ""  # what to say of the page, in place of its body


@dataclass(frozen=True)
class Recollection:
    """Text for an agent, and the pages in it."""

    text: str = ""
    pages: list[Given] = field(default_factory=list)


def for_prompt(
    memory: Memory,
    prompt: str,
    without: frozenset[str] = frozenset(),
    advisor: Callable[[Memory, str, list[Hit]], list[Hit]] | None = None,
) -> list[Recalled]:
    """The pages that it names, whatever else holds, then those that pass the relevance gate."""
    named = _named(memory, prompt[:_MAX_PROMPT_CHARS])
    if len(named) >= MAX_RECALLED or not memory.config.recall.prompts:
        return named
    hits = relevant(memory, prompt, without | {page.given.entry.path for page in named})
    hits = advisor(memory, prompt, hits) if advisor and hits else hits
    found = [
        Recalled(Given(hit.entry, "prompt", "it bears on the prompt"), hit.body, hit.passage)
        for hit in hits
    ]
    return (named + found)[:MAX_RECALLED]


def for_files(
    memory: Memory, files: Sequence[str], without: frozenset[str] = frozenset(), folder: str = ""
) -> list[Recalled]:
    """The pages whose `files` match, the most exact first. `folder` is a remote agent's."""
    if not files or not memory.config.recall.files:
        return []
    by_anchor = memory.wiki.derived("file globs", lambda: _globs_by_anchor(memory))
    matched: dict[str, str] = {}
    for path in _project_paths(memory, files, folder) if by_anchor else ():
        for anchor in {"", *path.split("/")}:
            for glob, page in by_anchor.get(anchor, ()):
                if page not in without and globs.matching([glob], [path]):
                    matched[page] = max(glob, matched.get(page, ""), key=_exactness)
    if not matched:
        return []
    within = filter_for(memory, Reach(unfiled=False, sessions=False))
    live = [p for p in matched if parent(p) in (within.folders or ()) and p not in within.hidden]
    entries = memory.lookup.entries(live)
    entries.sort(key=lambda e: (_exactness(matched[e.path]), e.pinned, e.updated), reverse=True)
    entries = [e for e in entries if (memory.wiki.root / e.path).exists()][:MAX_RECALLED]
    bodies = memory.lookup.bodies(entry.path for entry in entries)
    return [
        Recalled(Given(e, "file", f"it is about {matched[e.path]}"), bodies.get(e.path, ""))
        for e in entries
    ]


def for_error(memory: Memory, error: str, without: frozenset[str] = frozenset()) -> list[Recalled]:
    """The pages that quote the error or its code, then those that pass the relevance gate."""
    if not error.strip() or not memory.config.recall.errors:
        return []
    within = filter_for(memory, Reach(unfiled=False, sessions=False))
    if not within.folders:
        return []
    query = Query(error[:3000], exact=True, literal=True)
    matches = memory.wiki.index.search(query, within, _CANDIDATES, None, now=memory.now())
    codes, phrases = set(_ERROR_CODE.findall(error)) - _NOT_CODES, _phrases(error)
    found = {
        m.entry.path: Recalled(Given(m.entry, "error", "it quotes the error"), m.body, m.passage)
        for m in matches.found
        if _quotes(f"{m.entry.title}\n{m.about}{m.passage}\n{m.body[:5000]}", codes, phrases)
    }
    for hit in relevant(memory, error, without) if matches.found else ():
        given = Given(hit.entry, "error", "it bears on the error")
        found.setdefault(hit.entry.path, Recalled(given, hit.body, hit.passage))
    return [page for path, page in list(found.items())[:MAX_RECALLED] if path not in without]


def presented(
    memory: Memory,
    recalled: Sequence[Recalled],
    size: int = MAX_HOOK_BYTES,
    lines: Sequence[str] = (),
) -> Recollection:
    """Put some lines, then the pages, into one wrapper. Past three, named ones come as titles."""
    pages = list({page.given.entry.path: page for page in recalled}.values())
    if not pages and not lines:
        return Recollection()
    warnings = cautions(memory, [page.given.entry for page in pages[:MAX_RECALLED]])
    budget, given = Budget(size, size), []
    for line in lines:
        budget.add(line)
    for number, page in enumerate(pages):
        entry, is_named = page.given.entry, page.given.trigger == "named"
        forms = [f"{heading(entry)}\n[more: memory_read]"] if is_named else []
        if page.note:
            forms = [page.note]
        elif number < MAX_RECALLED:
            notes = warnings.get(entry.path, [])
            limits = (_NAMED_BODY_CHARS if is_named else WHOLE_BODY_CHARS, 0)
            forms[:0] = [entry_text(entry, page.body, page.passage, n, notes) for n in limits]
        if any(map(budget.add, forms)):
            given.append(page.given)
    return Recollection(budget.text(), given)


def _named(memory: Memory, prompt: str) -> list[Recalled]:
    links = list(dict.fromkeys(_WIKILINK.findall(prompt)))[:_MAX_NAMES]
    ids = memory.lookup.having(["id"], *words) if (words := _ID.findall(prompt)) else []
    paths = dict.fromkeys(filter(None, (refs.find(memory, name) for name in links + ids)))
    live = [path for path in paths if (memory.wiki.root / path).exists()][:_MAX_NAMES]
    if not live:
        return []
    entries, bodies = {e.path: e for e in memory.lookup.entries(live)}, memory.lookup.bodies(live)
    return [
        Recalled(Given(entries[path], "named", "the prompt names it"), bodies.get(path, ""))
        for path in live
        if path in entries
    ]


def _globs_by_anchor(memory: Memory) -> dict[str, list[tuple[str, str]]]:
    """So that a file is tried only against the globs that share a name with its path."""
    found = defaultdict(list)
    for glob, page in memory.lookup.facts("files"):
        found[_anchor(glob)].append((glob, page))
    return found


@lru_cache(maxsize=50_000)  # The table is made again after every turn's session page.
def _anchor(glob: str) -> str:
    names = [] if "{" in glob else re.split(r"[/\\]", glob)
    plain = [name for name in names if name not in ("", ".") and not _WILDCARD.search(name)]
    return plain[-1] if plain else ""


def _project_paths(memory: Memory, files: Sequence[str], folder: str) -> set[str]:
    """The files that lie in the project, from its checkout and from its marker's folder."""
    roots = [folder]
    if identity := memory.identity:
        roots = [str(identity.checkout or identity.folder)]
        roots += [str(identity.marker.file.parent)] if identity.marker else []
        files = [*files, *map(os.path.realpath, files)]
    paths = (relative(file, root) for file in files for root in roots)
    return {fold(path) for path in paths if not path.startswith("/")}


def _exactness(glob: str) -> int:
    return len(glob.replace("*", "")) + ("*" not in glob)


def _quotes(text: str, codes: set[str], phrases: set[str]) -> bool:
    if any(code in text for code in codes) and not codes.isdisjoint(_ERROR_CODE.findall(text)):
        return True
    words = f" {' '.join(_LETTERS.findall(text.lower()))} " if phrases else ""
    return any(phrase in words for phrase in phrases)


def _phrases(error: str) -> set[str]:
    """The runs of words that are telling enough to be a quotation."""
    words = _LETTERS.findall(error.lower())
    runs = (words[at : at + _PHRASE_WORDS] for at in range(len(words) - _PHRASE_WORDS + 1))
    telling = (run for run in runs if sum(w not in STOP_WORDS for w in run) >= _TELLING_WORDS)
    return {f" {' '.join(run)} " for run in telling}
