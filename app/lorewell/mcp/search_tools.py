"""The tools that find and read pages."""

import re
from typing import Annotated, Literal

from pydantic import BeforeValidator

from lorewell.advice import advisor_for
from lorewell.mcp.arguments import Names, Ref, When, as_items, in_project
from lorewell.mcp.tool import Tool
from lorewell.memory.admin.neighbours import neighbours_notice
from lorewell.memory.core.memory import Memory
from lorewell.memory.recall import catch_up
from lorewell.memory.recall.matching_parts import matched_turn, matching_parts
from lorewell.memory.recall.why import why
from lorewell.memory.search import retrieval
from lorewell.memory.search.queries import Hit
from lorewell.memory.search.reach import Reach, described
from lorewell.memory.sessions import session_store
from lorewell.memory.text.agent_text import MORE, entry_text, heading, one_line, wrapped
from lorewell.memory.text.times import local_day, past_moment, stamp_of
from lorewell_indexer.errors import Invalid

SEARCH_CHARS = 8000
_WHOLE_FIRST_CHARS = 2000
_WHOLE_CHARS = 1000
# Codex cuts a result somewhere past 30,000 characters.
_READ_CHARS = 20_000
_USUAL_LIMIT = 8
_MAX_LIMIT = 50
_MAX_LINKS = 30
_UNSHOWN_KEYS = frozenset(("title", "type", "host", "folder", "remote", "model", "captured"))
_UNSHOWN_KEYS |= {"described"}
Include = Literal["other_projects", "expired", "superseded", "archive"]


def memory_search(
    memory: Memory,
    query: str = "",
    about: Annotated[str, "Why is this file, FILE:LINE or identifier as it is?"] = "",
    type: str = "",
    tags: Names | None = None,
    since: When = "",
    until: When = "",
    pinned: bool = False,
    include: Annotated[list[Include], BeforeValidator(as_items)] | None = None,
    project: str = "",
    workspace: Annotated[str, "A group of projects"] = "",
    limit: int = _USUAL_LIMIT,
    cursor: str = "",
    explain: bool = False,
) -> str:
    """Search long-term memory by words or meaning before you decide, debug or ask the user
    again. Covers this project, global and unfiled pages. With no `query`, lists the newest.
    Short pages come whole; read those marked [more]."""
    memory, wider, now = in_project(memory, project), set(include or ()), memory.now()
    if about:
        if (
            query.strip()
            or type
            or tags
            or since
            or until
            or pinned
            or wider
            or workspace
            or cursor
        ):
            raise Invalid("`about` stands by itself. Give `query` and filters in another call.")
        return _why(memory, about)
    if query and (listed := catch_up.sessions_asked_about(memory, query)):
        return wrapped(listed)
    if not 1 <= limit <= _MAX_LIMIT:
        raise Invalid(f"`limit` is from 1 to {_MAX_LIMIT}. Use the cursor for more.")
    if not re.fullmatch(r"\d{0,7}", cursor, re.ASCII):
        raise Invalid("That is not a cursor. Give the one that the last result ended with.")
    reach = Reach(
        all="other_projects" in wider,
        workspace=workspace,
        archive="archive" in wider,
        include_expired="expired" in wider,
        include_superseded="superseded" in wider,
        types=(type,) if type else (),
        tags=tuple(tags or ()),
        pinned=pinned,
    ).between(since, until, now)
    offset = int(cursor or 0)
    query = query.strip()
    if query:
        results = retrieval.search(memory, query, reach, limit, offset, advisor=advisor_for(memory))
    else:
        results = retrieval.newest(memory, reach, limit, offset)
    wants_more = offset or limit > _USUAL_LIMIT
    texts = _fitted(results.hits if wants_more else results.good_hits, query, explain)
    filters = {"type": type, "tags": ", ".join(reach.tags), "since": since, "until": until}
    narrowed = [f"{name} {value}" for name, value in filters.items() if value]
    narrowed += ["pinned"] if pinned else []
    note = f"{'Searched' if query else 'Listed'} {described(memory, reach)}"
    note += f" ({'; '.join([results.how if query else 'newest first', *narrowed])})."
    if not texts:
        return f"{note} No page matches.{_fallback(memory, query, reach, bool(offset or narrowed))}"
    has_more = results.has_more or len(texts) < len(results.hits)
    more = f'\nMore: repeat with cursor "{offset + len(texts)}".' if has_more else ""
    notes = wrapped("\n\n".join(texts))
    return f"{note} Results {offset + 1}-{offset + len(texts)}:\n{notes}{more}"


def memory_read(
    memory: Memory,
    ref: Ref,
    query: Annotated[str, "Give only the turns or sections that match"] = "",
    offset: int = 0,
    project: str = "",
) -> str:
    """Read one page whole, with its revision and links."""
    memory = in_project(memory, project)
    shown = retrieval.read(memory, ref, counts=not offset)
    page = shown.page
    end = offset + _READ_CHARS
    body = "\n\n[…]\n\n".join(matching_parts(page.body, query)) if query.strip() else page.body
    if query.strip() and not body:
        return f"Nothing in {page.path} matches. Try other words, or leave `query` out."
    if not 0 <= offset <= len(body):
        raise Invalid(f"`offset` is from 0 to {len(body)} for this page.")
    about = {key: page.fields.text(key) for key in page.fields if key not in _UNSHOWN_KEYS}
    about["links to"] = ", ".join(shown.links[:_MAX_LINKS])
    about["linked from"] = ", ".join(shown.backlinks[:_MAX_LINKS])
    details = "; ".join(f"{key}: {one_line(value, 1500)}" for key, value in about.items() if value)
    lines = [heading(page), *(f"[{one_line(note, 1500)}]" for note in shown.cautions)]
    lines += [f"[{one_line(details, 5000)}]"] if details and not offset else []
    text = wrapped("\n".join([*lines, "", body[offset:end]]))
    more = f"\nMore: repeat with offset {end}, of {len(body)}." if body[end:] else ""
    part = ", only the parts that match" if query.strip() else ""
    return f"At revision {page.revision}{part}:\n{text}{more}"


def memory_briefing(memory: Memory, since: When = "", project: str = "") -> str:
    """Catch up on this project: handoffs, a dated line for each session, and changed pages,
    since you were last here or `since`."""
    moment = past_moment(since, memory.now()) if since else None
    memory = in_project(memory, project)
    return f"{neighbours_notice(memory)}\n{catch_up.catch_up(memory, moment)}".lstrip()


def _fitted(hits: list[Hit], query: str, explain: bool) -> list[str]:
    """As many hits as fit. The first is the likeliest to be read, so more of it comes whole."""
    texts: list[str] = []
    room = SEARCH_CHARS
    for hit in hits:
        parts = " + ".join(f"{name} {part:.3f}" for name, part in hit.parts.items())
        score = [f"Score {hit.score:.3f} = {parts}"] if explain and query else []
        score += [f"Entities: {', '.join(hit.entities)}"] if score and hit.entities else []
        whole = _WHOLE_CHARS if texts else _WHOLE_FIRST_CHARS
        is_cut = query and hit.entry.type == "session" and len(hit.body) > whole
        if turn := matched_turn(hit.body, query, hit.passage) if is_cut else "":
            text = entry_text(
                hit.entry, f"{turn} {MORE}", "", SEARCH_CHARS, [*hit.cautions, *score]
            )
        else:
            text = entry_text(hit.entry, hit.body, hit.passage, whole, [*hit.cautions, *score])
        room -= len(text)
        if room < 0 and texts:
            break
        texts.append(text)
    return texts


def _why(memory: Memory, target: str) -> str:
    """The latest reasons that fit, oldest first."""
    texts: list[str] = []
    reasons = why(memory, target)
    for reason in reversed(reasons):
        title = "" if reason.kind == "commit" else f"{reason.title} "
        text = f"## {title}({reason.kind}, {reason.ref}) · {local_day(reason.time)}\n{reason.text}"
        if sum(map(len, texts)) + len(text) <= 2 * SEARCH_CHARS:
            texts.insert(0, text)
    if not texts:
        return "No page, session or commit speaks of that. Try `query` with a few words."
    count = f"{len(texts)} of {len(reasons)}" if len(texts) < len(reasons) else len(texts)
    notes = wrapped("\n\n".join(texts))
    return f"Records, oldest first: {count}. Where they differ, the later prevails.\n{notes}"


def _fallback(memory: Memory, query: str, reach: Reach, is_narrowed: bool) -> str:
    """What was said or run may not have reached a page."""
    events = [] if is_narrowed else session_store.search_events(memory, query, 5, reach.all)
    if not events:
        advice = f' Try other words, or include "other_projects". {neighbours_notice(memory)}'
        return "" if reach.all else advice.rstrip()
    lines = (
        f"- {stamp_of(e.time)} {e.kind}: {one_line(e.text, 300)} {one_line(e.detail, 300)}".rstrip()
        for e in events
    )
    return " These captured events do:\n" + wrapped("\n".join(lines))


TOOLS = tuple(Tool(tool, read_only=True) for tool in (memory_search, memory_read, memory_briefing))
