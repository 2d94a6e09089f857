"""Finds the pages that a session overlaps, which are needed to consolidate it."""

import re
import textwrap
from collections.abc import Iterator

from lorewell.memory.core.memory import Memory
from lorewell.memory.core.scopes import is_scope_file
from lorewell.memory.search.keywords import keywords_in
from lorewell.memory.search.queries import Hit, search
from lorewell.memory.search.reach import Reach
from lorewell.memory.search.word_overlap import wording_of
from lorewell.memory.sessions import listing, session_pages, session_store
from lorewell.memory.sessions.session_store import Session
from lorewell.memory.text.agent_text import entry_text, wrapped
from lorewell_indexer.errors import NotFound
from lorewell_indexer.search.query import Query

_HANDED_PAGES = 12
_PASSAGE_CHARS = 400
_PASSAGE_WORDS = 40
_PASSAGE_HITS = 5
_HEADING = re.compile(r"^(## .*)", re.MULTILINE)
_DIGEST_CHARS = 15_000
_TASK = (
    "Consolidate this session. Save each decision, fact, rule, gotcha, preference or abandoned "
    "approach that will matter later "
    "with memory_write: one to a page, with its reason, `files` and basis derived. Where a page "
    "below covers it, update that page by `ref` and `revision` instead, unless it is pinned. "
    "Where the session makes one untrue, write a new page that `supersedes` it. "
    "Often there is nothing to save."
)


def chosen_session(memory: Memory, name: str = "") -> Session:
    """Return the session named, or else the caller's own, or else the latest here."""
    if name:
        return listing.with_events(memory, listing.find_session(memory, name))
    running = session_store.running_session(memory)
    found = [running] if running and running.latest else listing.list_sessions(memory, limit=1)
    if not found:
        raise NotFound("No session has been captured here. See `lorewell session list --all`.")
    return listing.with_events(memory, found[0])


def overlapping(memory: Memory, text: str) -> list[Hit]:
    """The filed pages that any passage of a text bears on, the likeliest first.

    A session has many subjects, and one short remark can overturn a page. So each passage is
    searched for by itself. A page counts by its rank there, and by how much of its title is said.
    """
    reach = Reach(unfiled=False, sessions=False)
    scored: list[tuple[float, Hit]] = []
    for passage in _passages(text):
        if words := keywords_in(memory, "", passage, _PASSAGE_WORDS):
            query = Query(" ".join(words), exact=True, literal=True)
            for rank, hit in enumerate(search(memory, query, reach, _PASSAGE_HITS).hits):
                title = wording_of("", hit.entry.title).words
                repeated = len(title & wording_of("", passage).words) / max(1, len(title))
                scored.append((repeated / 2 + 1 / (1 + rank), hit))
    best: dict[str, Hit] = {}
    for _, hit in sorted(scored, key=lambda pair: -pair[0]):
        best.setdefault(hit.entry.path, hit)
    return [hit for path, hit in best.items() if not is_scope_file(path)]


def _passages(text: str) -> Iterator[str]:
    """Split a session's text into passages. A turn's heading, often its prompt, stands alone."""
    for block in _HEADING.split(text):
        yield from textwrap.wrap(block, _PASSAGE_CHARS, break_on_hyphens=False)


def handed_over(memory: Memory, name: str = "") -> str:
    """Write the task with which the calling agent consolidates a session, needing no provider."""
    session = chosen_session(memory, name)
    digest = session_pages.digest(memory, session)
    if len(digest) > _DIGEST_CHARS:
        page = session_pages.page_of(memory, session.id)
        where = f" They are in {page.path}." if page else ""
        digest = f"[Earlier turns are left out.{where}]\n…{digest[-_DIGEST_CHARS:]}"
    pages = [
        entry_text(
            e,
            hit.body,
            hit.passage,
            cautions=[f"revision {e.revision}" + (", pinned" if e.pinned else "")],
        )
        for hit in overlapping(
            memory.acting(project=session.project or memory.caller.project), digest
        )[:_HANDED_PAGES]
        if (e := hit.entry)
    ]
    overlaps = "\n\n".join(["# Pages that it overlaps", *(pages or ["None."])])
    return f"{_TASK}\n" + wrapped(f"# Session {session.id}\n\n{digest}\n{overlaps}")
