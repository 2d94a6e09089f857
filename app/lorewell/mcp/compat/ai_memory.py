"""ai-memory's tools. Its paths start at the project, and `_global` is the global scope."""

from dataclasses import asdict
from typing import Annotated, Literal

from pydantic import Field

from lorewell.advice import advisor_for
from lorewell.hosts.edits import BEGIN, END
from lorewell.mcp.arguments import Lines, Names, in_project
from lorewell.mcp.compat.answers import (
    NO_LLM,
    WHOLE_CHARS,
    answer,
    bounded,
    changed,
    has_llm,
    notes,
)
from lorewell.mcp.tool import Tool
from lorewell.memory.context import briefing, catch_up
from lorewell.memory.core import page_types
from lorewell.memory.core.memory import Memory
from lorewell.memory.mail import handoffs, messages
from lorewell.memory.pages import additions, feedback, placement, removal, updates
from lorewell.memory.search import queries, refs, retrieval
from lorewell.memory.search.reach import Reach
from lorewell.memory.text.agent_text import shortened
from lorewell.memory.text.times import stamp_of
from lorewell.memory.upkeep import lint, status
from lorewell_indexer.errors import Conflict, NotFound, Refused
from lorewell_indexer.wiki.fields import Value
from lorewell_indexer.wiki.page import parse_page
from lorewell_indexer.wiki.paths import checked, fold, is_under, parent, slug, stem

_GLOBAL = "_global"
_MAX_LISTED = 50
_TYPES = {page_types.type_folder(kind): kind for kind in page_types.TYPES}
_TYPES |= {"_rules": "rule", "runbooks": "procedure", "concepts": "fact"}
_ROUTING = """\
Look things up with `memory_query` before you decide or ask again. Save what will matter later \
with `memory_write_page`. Leave unfinished work with `memory_handoff_begin`."""


def memory_query(
    memory: Memory,
    query: str,
    limit: int = 10,
    everywhere: Annotated[bool, Field(alias="global")] = False,
    explain: bool = False,
    include_expired: bool = False,
    project: str = "",
) -> str:
    """Search this project and global pages, or with `global` every project."""
    reach = Reach(all=everywhere, include_expired=include_expired)
    results = retrieval.search(
        _in(memory, project), query, reach, bounded(limit), advisor=advisor_for(memory)
    )
    return notes(**results.as_json(explain))


def memory_write_page(
    memory: Memory,
    path: str,
    body: str,
    title: str = "",
    tags: Names | None = None,
    pinned: bool | None = None,
    expires_at: str | None = None,
    expected_page_id: str = "",
    create_only: bool = False,
    project: str = "",
) -> str:
    """Write a page, such as decisions/money.md. `expected_page_id` is the `page_id` last read."""
    memory, given = _in(memory, project, may_be_new=True), parse_page(checked(path), body.encode())
    named: dict[str, Value | None] = {"tags": tags, "expires": expires_at}
    named["pinned"] = None if pinned is None else str(pinned).lower()
    fields = {key: value for key, value in named.items() if value is not None}
    fields = {
        k: v for k, v in given.fields.items() if k in ("tags", "entities", "description")
    } | fields
    with memory.change(f"Write {path}") as draft:
        if existing := _located(memory, path, project):
            if create_only:
                raise Conflict(f"{existing} already exists. Leave out `create_only` to replace it.")
            fields |= {"title": title} if title else {}
            saved = updates.edit(
                memory,
                existing,
                fields=fields,
                body=given.body,
                revision=expected_page_id,
                overwrite=True,
            )
        elif expected_page_id:
            raise NotFound(f"There is no page {path}. Leave out `expected_page_id` to make it.")
        else:
            # The alias lets the same path find the page again, wherever it is filed.
            fields |= {"type": _TYPES.get(parent(path), "note"), "aliases": [_alias(path)]}
            scope: placement.ScopeChoice = "global" if project == _GLOBAL else ""
            saved = additions.add(
                memory, title or given.title, given.body, fields=fields, scope=scope
            )
        draft.note.summary = f"Write {saved.path}"
    return changed(saved.outcome, page_id=saved.revision, path=saved.path)


def memory_read_page(memory: Memory, path: str, project: str = "") -> str:
    """Read a page."""
    memory = _in(memory, project)
    shown = retrieval.read(memory, _located(memory, path, project) or path)
    page = shown.page
    about = {"links": shown.links, "backlinks": shown.backlinks, "cautions": shown.cautions}
    body = shortened(page.body, WHOLE_CHARS, " … [cut]")
    return notes(page_id=page.revision, path=page.path, title=page.title, body=body, **about)


def memory_delete_page(memory: Memory, path: str, project: str = "") -> str:
    """Forget a page. It goes to the archive."""
    memory = _in(memory, project)
    if not (found := _located(memory, path, project)):
        raise NotFound(f"There is no page {path} here. Search for it to get its path.")
    return changed(removal.archive(memory, [found]).outcome, deleted=True, path=found)


def memory_feedback(
    memory: Memory,
    path: str,
    signal: Literal["helpful", "not_helpful", "stale", "wrong"],
    reason: str = "",
    project: str = "",
) -> str:
    """Say how a page served you."""
    memory = _in(memory, project)
    ref = _located(memory, path, project) or path
    return answer(**asdict(feedback.give(memory, ref, signal, reason)))


def memory_handoff_begin(
    memory: Memory,
    summary: str,
    next_steps: Lines | None = None,
    open_questions: Lines | None = None,
    shared: bool = False,
    project: str = "",
) -> str:
    """Leave unfinished work for the next session."""
    memory = _in(memory, project, may_be_new=True)
    left = handoffs.begin(memory, summary, next_steps or (), open_questions or (), shared)
    return answer(handoff_id=left.id, path=left.path)


def memory_handoff_list(memory: Memory, project: str = "") -> str:
    """List the pending handoffs, claiming none."""
    pending = handoffs.list_handoffs(_in(memory, project))[:_MAX_LISTED]
    return notes(handoffs=[_handoff(handoff, 300) for handoff in pending])


def memory_handoff_accept(memory: Memory, handoff_id: str = "", project: str = "") -> str:
    """Claim a handoff, or the one waiting here, once only."""
    memory = _in(memory, project)
    taken = handoffs.accept(memory, handoff_id) if handoff_id else handoffs.claim(memory)
    return notes(handoff=_handoff(taken, WHOLE_CHARS) if taken else None)


def memory_handoff_cancel(memory: Memory, handoff_id: str, project: str = "") -> str:
    """Withdraw a handoff."""
    return answer(cancelled=True, handoff_id=handoffs.cancel(_in(memory, project), handoff_id).id)


def memory_message_send(
    memory: Memory,
    to_project: str,
    body: str,
    to_workspace: str = "",
    subject: str = "",
    project: str = "",
) -> str:
    """Send a request to another project's agent."""
    sent = messages.send(_in(memory, project), to_project, body, subject)
    return answer(message_id=sent.id, to_project=sent.to)


def memory_message_list(
    memory: Memory, box: Literal["inbox", "outbox"] = "inbox", project: str = ""
) -> str:
    """Look at the messages in a box, claiming none."""
    found = (messages.inbox if box == "inbox" else messages.outbox)(_in(memory, project))
    return notes(
        messages=[asdict(m) | {"body": shortened(m.body, 200)} for m in found[:_MAX_LISTED]]
    )


def memory_message_pop(memory: Memory, message_id: str = "", project: str = "") -> str:
    """Claim a message, or the oldest, once only."""
    popped = messages.pop(_in(memory, project), message_id)
    return notes(message=asdict(popped) if popped else None)


def memory_message_cancel(memory: Memory, message_id: str = "", project: str = "") -> str:
    """Take back one of your unread messages, or all of them."""
    return answer(cancelled=len(messages.cancel(_in(memory, project), message_id)))


def memory_consolidate(memory: Memory, instructions: str = "", project: str = "") -> str:
    """Turn this session into lasting pages. It needs an LLM."""
    if not has_llm(memory):
        raise Refused(f"{NO_LLM} Meanwhile, save what matters with memory_write_page.")
    from lorewell.llm.consolidating import consolidate

    return notes(**asdict(consolidate(_in(memory, project), instructions=instructions)))


def memory_auto_improve(memory: Memory, project: str = "") -> str:
    """Learn from finished sessions. It needs an LLM."""
    if not has_llm(memory):
        raise Refused(NO_LLM)
    from lorewell.llm.consolidating import improve

    return notes(**asdict(improve(_in(memory, project))))


def memory_recent(memory: Memory, limit: int = 10, project: str = "") -> str:
    """The pages that changed last."""
    entries = queries.list_pages(_in(memory, project), Reach(), bounded(limit))
    hits = [{"path": e.path, "title": e.title, "updated_at": stamp_of(e.updated)} for e in entries]
    return notes(hits=hits)


def memory_explore(memory: Memory, project: str = "") -> str:
    """Catch up on the project, in more detail the longer you were away."""
    return notes(digest=catch_up.catch_up(_in(memory, project), None))


def memory_briefing(memory: Memory, project: str = "") -> str:
    """What a session starting here is told."""
    return notes(briefing=briefing.briefing(_in(memory, project)))


def memory_status(memory: Memory, project: str = "") -> str:
    """How many pages there are, and how they are searched."""
    found = status.status(_in(memory, project))
    return answer(pages=found.pages, mode=found.mode, project=found.project)


def memory_lint(memory: Memory, project: str = "") -> str:
    """List the wiki's problems."""
    found = lint.lint(memory, "" if project == _GLOBAL else project)
    listed = [{"path": f.path, "rule": f.rule, "message": f.message} for f in found[:_MAX_LISTED]]
    return notes(count=len(found), findings=listed)


def memory_install_self_routing(memory: Memory) -> str:
    """The lines to put in an instruction file such as AGENTS.md. It writes nothing."""
    return answer(markered_block=f"{BEGIN}\n{_ROUTING}\n{END}")


def _in(memory: Memory, project: str, may_be_new: bool = False) -> Memory:
    return in_project(memory, "" if project == _GLOBAL else project, may_be_new)


def _alias(path: str) -> str:
    return f"{parent(path)}/{stem(path)}".lstrip("/")


def _located(memory: Memory, path: str, project: str) -> str:
    """The page that a path means: one of the wiki's own, or else one inside the project."""
    if refs.find(memory, path) == path:
        return path
    scope = memory.project if project != _GLOBAL else None
    if scope is None and project != _GLOBAL and memory.identity and memory.identity.checkout:
        return ""
    folder, inside = scope.folder if scope else "global", _alias(checked(path))
    found = memory.lookup.having(["alias"], inside)
    # An imported page keeps its old path in `origin`.
    for entry in memory.lookup.entries(memory.lookup.having(["name"], slug(stem(path)))):
        is_import = fold(entry.fields.text("origin")).endswith(fold(f"/{inside}.md"))
        is_there = parent(entry.path) == f"{folder}/{parent(inside)}"
        if is_import or is_there:
            found.append(entry.path)
    return next((p for p in found if is_under(p, folder) and memory.can_see(p)), "")


def _handoff(handoff: handoffs.Handoff, most: int) -> dict[str, str]:
    about = {"handoff_id": handoff.id, "path": handoff.path, "from": handoff.creator}
    return about | {
        "created_at": stamp_of(handoff.created),
        "summary": shortened(handoff.body, most),
    }


_READING = (
    *(memory_query, memory_read_page, memory_handoff_list, memory_message_list, memory_recent),
    *(memory_explore, memory_briefing, memory_status, memory_lint, memory_install_self_routing),
)
_WRITING = (
    *(memory_write_page, memory_delete_page, memory_feedback, memory_handoff_begin),
    *(memory_handoff_accept, memory_handoff_cancel, memory_message_send, memory_message_pop),
    *(memory_message_cancel, memory_consolidate, memory_auto_improve),
)
TOOLS = (*(Tool(tool, read_only=True) for tool in _READING), *(Tool(tool) for tool in _WRITING))
