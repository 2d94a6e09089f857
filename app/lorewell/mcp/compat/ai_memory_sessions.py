"""ai-memory's tools for handoffs, messages, catching up and upkeep."""

from dataclasses import asdict
from typing import Literal

from lorewell.hosts import tool_sets
from lorewell.hosts.edits import BEGIN, END
from lorewell.mcp.arguments import Lines, Names
from lorewell.mcp.compat.ai_memory import GLOBAL, familiar, within
from lorewell.mcp.compat.answers import (
    NO_LLM,
    WHOLE_CHARS,
    answer,
    bounded,
    has_llm,
    notes,
)
from lorewell.memory.briefing import briefing
from lorewell.memory.core.memory import Memory
from lorewell.memory.mail import handoffs, messages
from lorewell.memory.recall import catch_up
from lorewell.memory.search import queries
from lorewell.memory.search.reach import Reach
from lorewell.memory.text.agent_text import shortened
from lorewell.memory.text.times import stamp_of
from lorewell.memory.upkeep import lint, status
from lorewell_indexer.errors import Refused

_MAX_LISTED = 50
_SET = "ai-memory"


def memory_handoff_begin(
    memory: Memory,
    summary: str,
    next_steps: Lines | None = None,
    open_questions: Lines | None = None,
    files_touched: Names | None = None,
    shared: bool = False,
    project: str = "",
) -> str:
    """Leave unfinished work for the next session."""
    memory = within(memory, project, may_be_new=True)
    if files_touched and summary.strip():
        summary += f"\n\nFiles: {', '.join(files_touched)}"
    left = handoffs.begin(memory, summary, next_steps or (), open_questions or (), shared)
    return answer(handoff_id=left.id, path=left.path)


def memory_handoff_list(
    memory: Memory, limit: int = 50, any_owner: bool = False, project: str = ""
) -> str:
    """List the pending handoffs, claiming none."""
    _check_owner(memory, any_owner)
    pending = handoffs.list_handoffs(within(memory, project))[: bounded(limit)]
    return notes(handoffs=[_handoff(handoff, 300) for handoff in pending])


def memory_handoff_accept(
    memory: Memory, handoff_id: str = "", cwd: str = "", any_owner: bool = False, project: str = ""
) -> str:
    """Claim a handoff, or the one waiting here or in the folder `cwd`, once only."""
    _check_owner(memory, any_owner)
    memory = within(memory, project)
    taken = handoffs.accept(memory, handoff_id) if handoff_id else handoffs.claim(memory, cwd)
    return notes(handoff=_handoff(taken, WHOLE_CHARS) if taken else None)


def memory_handoff_cancel(
    memory: Memory, handoff_id: str, any_owner: bool = False, project: str = ""
) -> str:
    """Withdraw a handoff."""
    _check_owner(memory, any_owner)
    return answer(
        cancelled=True, handoff_id=handoffs.cancel(within(memory, project), handoff_id).id
    )


def memory_message_send(
    memory: Memory,
    to_project: str,
    body: str,
    to_workspace: str = "",
    subject: str = "",
    project: str = "",
) -> str:
    """Send a request to another project's agent."""
    sent = messages.send(within(memory, project), to_project, body, subject)
    return answer(message_id=sent.id, to_project=sent.to)


def memory_message_list(
    memory: Memory, box: Literal["inbox", "outbox"] = "inbox", limit: int = 50, project: str = ""
) -> str:
    """Look at the messages in a box, claiming none."""
    found = (messages.inbox if box == "inbox" else messages.outbox)(within(memory, project))
    return notes(
        messages=[asdict(m) | {"body": shortened(m.body, 200)} for m in found[: bounded(limit)]]
    )


def memory_message_pop(memory: Memory, message_id: str = "", project: str = "") -> str:
    """Claim a message, or the oldest, once only."""
    popped = messages.pop(within(memory, project), message_id)
    return notes(message=asdict(popped) if popped else None)


def memory_message_cancel(memory: Memory, message_id: str = "", project: str = "") -> str:
    """Take back one of your unread messages, or all of them."""
    return answer(cancelled=len(messages.cancel(within(memory, project), message_id)))


def memory_consolidate(
    memory: Memory, session_id: str = "", instructions: str = "", project: str = ""
) -> str:
    """Turn a session, by default this one, into lasting pages. It needs an LLM."""
    if not has_llm(memory):
        raise Refused(f"{NO_LLM} Meanwhile, save what matters with memory_write_page.")
    from lorewell.llm.consolidating import consolidate

    return notes(**asdict(consolidate(within(memory, project), session_id, instructions)))


def memory_auto_improve(memory: Memory, session_id: str = "", project: str = "") -> str:
    """Learn from the finished sessions, or from one. It needs an LLM."""
    if not has_llm(memory):
        raise Refused(NO_LLM)
    from lorewell.llm.consolidating import consolidate, improve

    memory = within(memory, project)
    return notes(**asdict(consolidate(memory, session_id) if session_id else improve(memory)))


def memory_recent(memory: Memory, limit: int = 10, project: str = "") -> str:
    """The pages that changed last."""
    entries = queries.list_pages(within(memory, project), Reach(), bounded(limit))
    hits = [{"path": e.path, "title": e.title, "updated_at": stamp_of(e.updated)} for e in entries]
    return notes(hits=hits)


def memory_explore(memory: Memory, project: str = "") -> str:
    """Catch up on the project, in more detail the longer you were away."""
    return notes(digest=tool_sets.renamed(catch_up.catch_up(within(memory, project), None), _SET))


def memory_briefing(memory: Memory, project: str = "") -> str:
    """What a session starting here is told."""
    return notes(briefing=tool_sets.renamed(briefing.briefing(within(memory, project)), _SET))


def memory_status(memory: Memory, project: str = "") -> str:
    """How many pages there are, and how they are searched."""
    found = status.status(within(memory, project))
    return answer(pages=found.pages, mode=found.mode, project=found.project)


def memory_lint(memory: Memory, project: str = "") -> str:
    """List the wiki's problems."""
    found = lint.lint(memory, "" if project == GLOBAL else project)
    listed = [{"path": f.path, "rule": f.rule, "message": f.message} for f in found[:_MAX_LISTED]]
    return notes(count=len(found), findings=listed)


def memory_install_self_routing(memory: Memory) -> str:
    """The lines to put in an instruction file such as AGENTS.md. It writes nothing."""
    return answer(markered_block=f"{BEGIN}\n{tool_sets.instructions(_SET)}{END}")


def _check_owner(memory: Memory, any_owner: bool) -> None:
    """On this machine every handoff is the user's own, and an admin token may take any."""
    if any_owner and memory.caller.is_token and not memory.caller.admin:
        raise Refused("`any_owner` takes an admin token. Leave it out for your own handoffs.")


def _handoff(handoff: handoffs.Handoff, most: int) -> dict[str, str]:
    about = {"handoff_id": handoff.id, "path": handoff.path, "from": handoff.creator}
    return about | {
        "created_at": stamp_of(handoff.created),
        "summary": shortened(handoff.body, most),
    }


_READING = (
    *(memory_handoff_list, memory_message_list, memory_recent),
    *(memory_explore, memory_briefing, memory_status),
)
_WRITING = (
    *(memory_handoff_accept, memory_handoff_cancel, memory_message_pop, memory_message_cancel),
    memory_auto_improve,
)
TOOLS = (
    *(familiar(tool, read_only=True) for tool in _READING),
    *(familiar(tool) for tool in _WRITING),
    # Lint writes no report and asks no LLM, and the routing is always the short one.
    familiar(memory_lint, "dry_run", "no_llm", read_only=True),
    familiar(memory_install_self_routing, "compact", read_only=True),
    # Every handoff records its folder, and consolidating makes as many pages as it needs.
    familiar(memory_handoff_begin, "cwd"),
    familiar(memory_message_send, "from_workspace"),
    familiar(memory_consolidate, "multi_page"),
)
