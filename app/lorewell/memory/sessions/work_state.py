"""Says where a session's work stands, for its handoff and for after a compaction."""

from collections.abc import Sequence

from lorewell.memory.sessions import checks, digests
from lorewell.memory.sessions.markup import code, inert, some
from lorewell.memory.sessions.page_turns import Turn
from lorewell.memory.sessions.prompts import topic_words
from lorewell.memory.sessions.session_store import CHANGE_KINDS, Event
from lorewell.memory.text.agent_text import one_line
from lorewell.memory.text.excerpts import gist

_REPLIES = 3


def work_state(events: Sequence[Event], root: str, instructions: Sequence[str] = ()) -> str:
    """Describe where the work stands for the next agent, the most pressing first."""
    turns = digests.turns_from(events, root)
    tasks = [turn.request for turn in turns if topic_words(turn.request)]
    request, answer = _last_task(turns)
    lines = []
    if tasks and tasks[0] != request:
        lines.append(f"Began with: {one_line(tasks[0], 200)}")
    lines += [f"Instruction: {one_line(said, 240)}" for said in instructions]
    if request:
        lines.append(f"Last request: {one_line(request, 300)}")
    replies = [event for event in events if event.kind in ("reply", "refusal")]
    lines += map(_reply_line, replies[-_REPLIES:])
    if answer:
        lines.append(f"Last answer: {gist(answer, 450)}")
    else:
        lines += ["No answer to it was recorded."] if request else []
        if earlier := next(filter(None, (turn.said("answer") for turn in turns[::-1])), ""):
            lines.append(f"Earlier answer: {gist(earlier, 300)}")
    for red in checks.still_red(events)[-2:]:
        rerun = "; a run in the background has not reported" if red.is_rerun else ""
        lines.append(f"Failed when last run: {digests.failure_text(red.failure, 140)}{rerun}")
    if changed := digests.paths(events[::-1], CHANGE_KINDS, root):
        lines.append(f"Changed: {some(map(code, changed), 8)}")
    if commits := [commit for turn in turns for commit in turn.commits]:
        lines.append(f"Committed: {some(dict.fromkeys(commits[::-1]), 3)}")
    if not lines and (read := digests.paths(events[::-1], ("read",), root)):
        lines.append(f"Read: {some(map(code, read), 8)}")
    return "".join(f"- {inert(line)}\n" for line in lines)


def _reply_line(event: Event) -> str:
    occasion = "Asked" if event.kind == "reply" else "Rejecting"
    return f"{occasion} “{one_line(event.detail, 160)}”, the user said: {one_line(event.text, 240)}"


def _last_task(turns: Sequence[Turn]) -> tuple[str, str]:
    """The last request with a subject, and the last answer to it or to a later turn."""
    request = answer = ""
    for turn in turns:
        has_subject = bool(topic_words(turn.request)) or not request
        if has_subject:
            request = turn.request or turn.said("prompt")
            answer = ""
        if has_subject or not answer or turn.changed:
            answer = turn.said("answer") or answer
    return request, answer
