"""What a list of sessions says of each: the request, the outcome, the branch and the host."""

from dataclasses import dataclass

from lorewell.memory.core.memory import Memory
from lorewell.memory.sessions import descriptions, listing, session_pages
from lorewell.memory.sessions.page_turns import read_turns
from lorewell.memory.sessions.session_store import Session
from lorewell_indexer.wiki.page import Entry


@dataclass(frozen=True)
class Summary:
    request: str
    outcome: str
    branch: str
    host: str


def of_page(page: Entry, body: str) -> Summary:
    request = session_pages.undated(page.title)
    outcome = descriptions.outcome(read_turns(body))
    return Summary(request, outcome, page.fields.text("branch"), page.fields.text("agent"))


def of_session(memory: Memory, session: Session) -> Summary:
    """Summarise a session, even a running one whose last turns are on no page yet."""
    pages = listing.pages_of(memory, session.id)
    turns = read_turns(session_pages.digest(memory, session))
    request = session_pages.undated(pages[0].title) if pages else descriptions.title(turns)
    branch = pages[-1].fields.text("branch") if pages else ""
    return Summary(request, descriptions.outcome(turns), branch, session.agent)
