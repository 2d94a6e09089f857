"""A session and the pages that it overlaps: what anyone needs in order to consolidate it."""

from lorewell.memory.core.memory import Memory
from lorewell.memory.core.scopes import is_scope_file
from lorewell.memory.search.keywords import keywords_in
from lorewell.memory.search.queries import Hit, search
from lorewell.memory.search.reach import Reach
from lorewell.memory.sessions import session_pages, session_store
from lorewell.memory.sessions.session_store import Session
from lorewell.memory.text.agent_text import entry_text, wrapped
from lorewell_indexer.errors import NotFound
from lorewell_indexer.search.query import Query

_MAX_PAGES = 8
_WINDOW_CHARS, _WINDOW_WORDS = 3000, 15
_DIGEST_CHARS = 15_000
_TASK = (
    "Consolidate this session. Save each decision, fact, rule or gotcha that will matter later "
    "with memory_write: one to a page, with its reason, `files` and basis derived. Where a page "
    "below covers it, update that page by `ref` and `revision` instead, unless it is pinned. "
    "Often there is nothing to save."
)


def chosen_session(memory: Memory, name: str = "") -> Session:
    """The one named, or else the caller's own, or else the latest here."""
    if name:
        return session_store.find_session(memory, name)
    running = session_store.running_session(memory)
    found = (
        [running] if running and running.latest else session_store.list_sessions(memory, limit=1)
    )
    if not found:
        raise NotFound("No session has been captured here. See `lorewell session list --all`.")
    return found[0]


def overlapping(memory: Memory, text: str) -> list[Hit]:
    """The filed pages nearest to any stretch of a text, as a session has many subjects."""
    reach = Reach(unfiled=False, sessions=False)
    ranked: list[tuple[int, Hit]] = []
    for at in range(0, len(text), _WINDOW_CHARS):
        if words := keywords_in(memory, "", text[at : at + _WINDOW_CHARS], _WINDOW_WORDS):
            query = Query(" ".join(words), exact=True, literal=True)
            ranked += enumerate(search(memory, query, reach, _MAX_PAGES).hits)
    best = {hit.entry.path: hit for _, hit in sorted(ranked, key=lambda pair: pair[0])}
    return [hit for path, hit in best.items() if not is_scope_file(path)][:_MAX_PAGES]


def handed_over(memory: Memory, name: str = "") -> str:
    """For the calling agent, which needs no provider to do the work."""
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
        )
        if (e := hit.entry)
    ]
    overlaps = "\n\n".join(["# Pages that it overlaps", *(pages or ["None."])])
    return f"{_TASK}\n" + wrapped(f"# Session {session.id}\n\n{digest}\n{overlaps}")
