"""Finds the pages to recall for a prompt, a file or an error. It changes nothing."""

import os
import re
from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, field, replace
from functools import lru_cache, partial

from lorewell.memory.core.memory import Memory
from lorewell.memory.recall.evidence import relevant_pages, with_own_place
from lorewell.memory.recall.relevance import MAX_RECALLED, Judged
from lorewell.memory.recall.withheld import pushable
from lorewell.memory.recall.wrappers import Wrappers
from lorewell.memory.search import refs
from lorewell.memory.search.contradictions.pairs import newer_first
from lorewell.memory.search.retrieval import cautions
from lorewell.memory.sessions.injection_log import Given
from lorewell.memory.sessions.markup import relative
from lorewell.memory.sessions.prompts import headline, topic_words
from lorewell.memory.text import globs
from lorewell.memory.text.agent_text import (
    MAX_HOOK_BYTES,
    WHOLE_BODY_CHARS,
    entry_text,
    heading,
    one_line,
)
from lorewell.memory.text.budget import Budget
from lorewell.memory.validity.staleness import is_warning
from lorewell_indexer.search.query import Query
from lorewell_indexer.search.stopwords import STOP_WORDS
from lorewell_indexer.wiki.mounts import is_mounted, mount_of
from lorewell_indexer.wiki.page import Entry
from lorewell_indexer.wiki.paths import fold, parent

_MAX_PROMPT_CHARS = 50_000
_MAX_NAMES = 40
_MAX_TEAM_GLOBS = 500  # that one name in a path is tried against, for each checkout
_NAMED_BODY_CHARS = 2000
_WIKILINK = re.compile(r"\[\[[^\[\]\n]{1,300}+\]\]")
# An id holds a digit, which spares looking up every word.
_ID = re.compile(r"(?<![\w-])(?=[\w-]{0,80}?\d)[\w-]{5,100}+")
_ERROR_CODE = re.compile(
    r"\b(?:(?:ERR|ERROR|E)_[A-Z0-9_]{3,60}+|E[A-Z]{5,15}+|[A-Z]{1,4}+\d{3,5}+)\b"
)
_NOT_CODES = frozenset(("ERRORS", "EXCEPTION", "EXPECTED", "ELIFECYCLE", "ENOENT", "SHA256"))
_PATH = re.compile(r"(?<![\w@./-])[\w@.-]{1,100}+(?:/[\w@.-]{0,100}\w){1,20}")
_LETTERS = re.compile(r"[^\W\d_]+")
_WILDCARD = re.compile(r"[*?\[]")
_PHRASE_WORDS = 4
_TELLING_WORDS = 3
_CANDIDATES = 8
MAX_POINTERS = 2
_FOLLOW_UP_WORDS = 3
_CONTEXT_CHARS = 200
# Given a prompt, the pages that earned a body and the near misses, it may sort them anew.
Chooser = Callable[[Memory, str, list[Judged], list[Judged]], tuple[list[Judged], list[Judged]]]


@dataclass(frozen=True)
class Recalled:
    given: Given
    body: str = ""
    passage: str = ""


@dataclass(frozen=True)
class Told:
    """Text on past work, which is given whole or not at all, and the records in it."""

    text: str
    records: list[Given] = field(default_factory=list)
    shorter: str = ""  # a line to give where that does not fit


@dataclass(frozen=True)
class Recollection:
    """Text for an agent, and the pages in it."""

    text: str = ""
    pages: list[Given] = field(default_factory=list)


def for_prompt(
    memory: Memory,
    prompt: str,
    without: frozenset[str] = frozenset(),
    chooser: Chooser | None = None,
    before: str = "",
    heard_of: frozenset[str] = frozenset(),
) -> list[Recalled]:
    """Recall the pages that a prompt names, then bodies on strong evidence, pointers on weaker.

    The session already has the pages in `without`, and knows the titles of those in `heard_of`.
    """
    found = named_in(memory, prompt)
    if len(found) >= MAX_RECALLED or not memory.config.recall.prompts:
        return found
    had = without | {page.given.entry.path for page in found}
    paths = _PATH.findall(prompt[:_MAX_PROMPT_CHARS])[:_MAX_NAMES]
    about_files = pages_about(memory, {fold(path.lstrip("@")) for path in paths})
    judged = relevant_pages(memory, prompt, before, about_files)
    judged = [each for each in judged if each.hit.entry.path not in had]
    strong = [j for j in judged if j.earns_body()]
    weak = [j for j in judged if not j.earns_body()]
    if chooser and judged:
        strong, weak = chooser(memory, prompt, strong, weak)
    found += [
        Recalled(Given(j.hit.entry, "prompt", j.reason("prompt")), j.hit.body, j.hit.passage)
        for j in strong
    ]
    unheard = [j for j in weak if j.hit.entry.path not in heard_of][:MAX_POINTERS]
    found += [Recalled(Given(j.hit.entry, "pointer", j.reason("prompt"))) for j in unheard]
    return found[:MAX_RECALLED]


def context_of(prompt: str, request: str, answer: str) -> str:
    """Return the context of a short follow-up: the agent's question, or else the last request."""
    subject = topic_words(prompt)
    if len(subject) > _FOLLOW_UP_WORDS or len(prompt) > _CONTEXT_CHARS:
        return ""
    question = answer.rstrip().rpartition("\n")[2] if answer.rstrip().endswith("?") else ""
    return question[-_CONTEXT_CHARS:] or (headline(request)[:_CONTEXT_CHARS] if subject else "")


def for_files(
    memory: Memory, files: Sequence[str], without: frozenset[str] = frozenset(), folder: str = ""
) -> list[Recalled]:
    """The best few of `about_files` that the session has not had."""
    pages = about_files(memory, files, folder) if memory.config.recall.files else []
    new = [page for page in pages if page.given.entry.path not in without]
    return with_own_place(new, lambda page: page.given.entry.path)


def about_files(memory: Memory, files: Sequence[str], folder: str = "") -> list[Recalled]:
    """The pages whose `files` match, the most exact first. `folder` is a remote agent's."""
    if not (matched := pages_about(memory, _project_paths(memory, files, folder))):
        return []
    entries = live_entries(memory, matched)
    entries.sort(key=lambda e: (_exactness(matched[e.path]), e.pinned, e.updated), reverse=True)
    bodies = memory.lookup.bodies(entry.path for entry in entries)
    return [
        Recalled(Given(e, "file", f"it is about {matched[e.path]}"), bodies.get(e.path, ""))
        for e in entries
    ]


def pages_about(memory: Memory, paths: Collection[str]) -> dict[str, str]:
    """The pages whose `files` match these folded paths, each with its most exact glob."""
    if not paths:
        return {}
    by_anchor = memory.wiki.derived("file globs", lambda: _globs_by_anchor(memory), of_notes=True)
    matched: dict[str, str] = {}
    for path in paths if by_anchor else ():
        for anchor in {"", *path.split("/")}:
            for glob, page in by_anchor.get(anchor, ()):
                if globs.matching([glob], [path]):
                    matched[page] = max(glob, matched.get(page, ""), key=_exactness)
    return matched


def for_error(memory: Memory, error: str, without: frozenset[str] = frozenset()) -> list[Recalled]:
    """The pages that quote the error or its code, then those that pass the relevance gate."""
    if not error.strip() or not memory.config.recall.errors:
        return []
    if not (within := pushable(memory)).folders:
        return []
    query = Query(error[:3000], exact=True, literal=True)
    matches = memory.wiki.index.search(query, within, _CANDIDATES, None, now=memory.now())
    codes = set(_ERROR_CODE.findall(error)) - _NOT_CODES
    phrases = _phrases(error)
    found = {
        m.entry.path: Recalled(Given(m.entry, "error", f"it quotes “{quoted}”"), m.body, m.passage)
        for m in matches.found
        if (
            quoted := _quoted(
                f"{m.entry.title}\n{m.about}{m.passage}\n{m.body[:5000]}", codes, phrases
            )
        )
    }
    for judged in relevant_pages(memory, error) if matches.found else ():
        hit = judged.hit
        given = Given(judged.hit.entry, "error", judged.reason("error"))
        if judged.earns_body():
            found.setdefault(hit.entry.path, Recalled(given, hit.body, hit.passage))
    return [found[path] for path in with_own_place(list(found), str) if path not in without]


def live_entries(memory: Memory, paths: Collection[str]) -> list[Entry]:
    """Those of these pages that may be given here, and that still exist."""
    if not paths:
        return []
    within = pushable(memory)
    live = (p for p in paths if parent(p) in (within.folders or ()) and p not in within.hidden)
    return memory.lookup.entries(path for path in live if memory.wiki.file(path).exists())


def presented(
    memory: Memory,
    recalled: Sequence[Recalled],
    size: int = MAX_HOOK_BYTES,
    lines: Sequence[str] = (),
    past: Sequence[Told] = (),
) -> Recollection:
    """Format lines, pages and past work as recalled text.

    Named pages after the third are titles.
    """
    pages = list({page.given.entry.path: page for page in recalled}.values())
    if not (pages or lines or past):
        return Recollection()
    pages[:MAX_RECALLED] = newer_first(memory, pages[:MAX_RECALLED], lambda p: p.given.entry)
    warnings = cautions(memory, [page.given.entry for page in pages[:MAX_RECALLED]])
    wrappers = Wrappers(memory, [page.given.entry for page in pages[:MAX_RECALLED]])
    budget = Budget(size, size)
    given = []
    for line in lines:
        budget.add(line)
    for number, page in enumerate(pages):
        entry = page.given.entry
        is_named = page.given.trigger == "named"
        forms = [f"{heading(entry)}\n[more: memory_read]"] if is_named else []
        add: Callable[[str], bool] = budget.add
        if page.given.trigger == "pointer":
            pointer = f"May bear on this, see memory_read: {heading(entry).removeprefix('## ')}"
            first = list(filter(is_warning, warnings.get(entry.path, [])))[:1]
            forms = [" ".join([pointer, *(f"[{one_line(note, 300)}]" for note in first)])]
        elif number < MAX_RECALLED:
            notes = warnings.get(entry.path, [])
            limits = (_NAMED_BODY_CHARS if is_named else WHOLE_BODY_CHARS, 0)
            forms[:0] = [
                entry_text(entry, page.body, page.passage, n, notes, memory.now()) for n in limits
            ]
            add = partial(wrappers.add, budget, entry)
        if any(map(add, forms)):
            given.append(page.given)
    for told in past:
        # An earlier release may have stored what today's rules leave out.
        if budget.add(memory.redact(told.text)):
            given += told.records
        elif told.shorter and budget.add(memory.redact(told.shorter)):
            given += [replace(record, trigger="mentioned") for record in told.records[:1]]
    return Recollection(budget.text(), given)


def named_in(memory: Memory, prompt: str) -> list[Recalled]:
    """The pages that a text names by id or wikilink."""
    prompt = prompt[:_MAX_PROMPT_CHARS]
    links = list(dict.fromkeys(_WIKILINK.findall(prompt)))[:_MAX_NAMES]
    ids = memory.lookup.having(["id"], *words) if (words := _ID.findall(prompt)) else []
    # A clone can make an id of any word, so its ids come last and leave a place free.
    teams = [path for path in ids if is_mounted(path) and memory.can_see(path)]
    ids = [path for path in ids if not is_mounted(path)] + teams[: MAX_RECALLED - 1]
    paths = dict.fromkeys(filter(None, (refs.find(memory, name) for name in links + ids)))
    live = [path for path in paths if memory.wiki.file(path).exists()][:_MAX_NAMES]
    if not live:
        return []
    entries = {e.path: e for e in memory.lookup.entries(live)}
    bodies = memory.lookup.bodies(live)
    return [
        Recalled(Given(entries[path], "named", "it is named outright"), bodies.get(path, ""))
        for path in live
        if path in entries
    ]


def _globs_by_anchor(memory: Memory) -> dict[str, list[tuple[str, str]]]:
    """Group the pages' `files` globs by a literal name in each.

    A file is then tried only against the globs that share a name with its path.
    """
    found = defaultdict(list)
    counts = Counter[tuple[str, str]]()
    for glob, page in memory.lookup.facts("files"):
        anchor = _anchor(glob)
        mount = mount_of(page)
        counts[anchor, mount] += 1
        if not mount or counts[anchor, mount] <= _MAX_TEAM_GLOBS:
            found[anchor].append((glob, page))
    return found


@lru_cache(maxsize=50_000)  # The table is made again whenever a note changes.
def _anchor(glob: str) -> str:
    names = [] if "{" in glob else re.split(r"[/\\]", glob)
    plain = [name for name in names if name not in ("", ".") and not _WILDCARD.search(name)]
    return plain[-1] if plain else ""


def _project_paths(memory: Memory, files: Sequence[str], folder: str) -> set[str]:
    """Return the project's files among these, relative to the checkout and the marker's folder."""
    roots = [folder]
    if identity := memory.identity:
        roots = [str(identity.checkout or identity.folder)]
        roots += [str(identity.marker.file.parent)] if identity.marker else []
        files = [*files, *map(os.path.realpath, files)]
    paths = (relative(file, root) for file in files for root in roots)
    return {fold(path) for path in paths if not path.startswith("/")}


def _exactness(glob: str) -> int:
    return len(glob.replace("*", "")) + ("*" not in glob)


def _quoted(text: str, codes: set[str], phrases: set[str]) -> str:
    """The code or the phrase of an error that a text holds, if any."""
    if any(code in text for code in codes) and (held := codes & {*_ERROR_CODE.findall(text)}):
        return min(held)
    words = f" {' '.join(_LETTERS.findall(text.lower()))} " if phrases else ""
    return min((phrase for phrase in phrases if phrase in words), default="").strip()


def _phrases(error: str) -> set[str]:
    """Return the runs of words in an error that are distinctive enough to count as a quotation."""
    words = _LETTERS.findall(error.lower())
    runs = (words[at : at + _PHRASE_WORDS] for at in range(len(words) - _PHRASE_WORDS + 1))
    telling = (run for run in runs if sum(w not in STOP_WORDS for w in run) >= _TELLING_WORDS)
    return {f" {' '.join(run)} " for run in telling}
