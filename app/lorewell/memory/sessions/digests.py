"""Puts a session's events into words, with no LLM: the turns of its page, and its handoff."""

import re
from collections.abc import Iterable, Iterator, Sequence
from datetime import UTC, datetime

from lorewell.memory.sessions.prompts import headline, topic_words
from lorewell.memory.sessions.session_store import CHANGE_KINDS, Event
from lorewell.memory.sessions.shell_commands import core_of, telling_line
from lorewell.memory.text.agent_text import one_line
from lorewell.memory.text.excerpts import both_ends, gist

_LISTED_FILES, _LISTED_COMMANDS = 20, 12
_PAGE_TEXT_CHARS = 2000
_HEADING_CHARS = 80
_TITLE_WORDS = 3
_MARKUP = re.compile(r"(?<!\\)(?=<[A-Za-z/!?])|(?<=\[)(?=\[)|(?<=\])(?=\()|(?<=%)(?=%)")
_CODE_OR_PROSE = re.compile(r"(`[^`\n]*+`)|[^`]+")


def turns_text(events: Sequence[Event], root: str) -> str:
    """A section for each turn. Paths are given from `root`."""
    return "\n\n".join(_turn_text(turn, root) for turn in _turns(events)) + "\n"


def title(events: Sequence[Event]) -> str:
    """Name a session by the first request that says what it is about."""
    requests = [headline(event.text) for event in events if event.kind == "prompt"]
    best = max(requests, key=lambda text: min(_TITLE_WORDS, len(topic_words(text))), default="")
    return unlinked(one_line(best, 70))


def description(events: Sequence[Event], root: str) -> str:
    """Say how a session stands, in a line or two."""
    request, answer = _last_task(events)
    parts = [gist(answer, 240) or one_line(headline(request), 220)]
    if changed := changed_files(events, root):
        parts.append(f"Changed {some(changed, 4)}.")
    return unlinked(one_line(" ".join(parts), 400))


def changed_files(events: Sequence[Event], root: str) -> list[str]:
    """The files that it changed in its own checkout."""
    return [path for path in _paths(events, CHANGE_KINDS, root) if not path.startswith("/")]


def handoff_text(events: Sequence[Event], root: str, instructions: Sequence[str] = ()) -> str:
    """Say what the next agent needs, most pressing first."""
    tasks = [e.text for e in events if e.kind == "prompt" and topic_words(e.text)]
    request, answer = _last_task(events)
    lines = []
    if tasks and tasks[0] != request:
        lines.append(f"Began with: {one_line(headline(tasks[0]), 240)}")
    lines += [f"Instruction: {one_line(said, 240)}" for said in instructions]
    if request:
        lines.append(f"Last request: {one_line(headline(request), 360)}")
    if answer:
        lines.append(f"Last answer: {gist(answer, 600)}")
    else:
        lines += ["No answer to it was recorded."] if request else []
        if earlier := _first(events[::-1], "answer"):
            lines.append(f"Earlier answer: {gist(earlier, 300)}")
    outcomes = {core_of(e.text): e for e in events if e.kind in ("command", "failure")}
    failing = sorted((e for e in outcomes.values() if e.kind == "failure"), key=lambda e: e.id)
    lines += [f"Failed when last run: {_failure(event, 140)}" for event in failing[-2:]]
    if changed := _paths(events[::-1], CHANGE_KINDS, root):
        lines.append(f"Changed: {some(map(code, changed), 8)}")
    if commits := [_commit(event) for event in events[::-1] if event.kind == "commit"]:
        lines.append(f"Committed: {some(dict.fromkeys(commits), 3)}")
    if not lines and (read := _paths(events[::-1], ("read",), root)):
        lines.append(f"Read: {some(map(code, read), 8)}")
    return "".join(f"- {inert(line)}\n" for line in lines)


def relative(path: str, root: str) -> str:
    return path.removeprefix(root.rstrip("/") + "/") if root else path


def _last_task(events: Sequence[Event]) -> tuple[str, str]:
    """The last request with a subject, and the last answer to it or to a "yes" that did work."""
    request = answer = ""
    for turn in _turns(events):
        prompt = _first(turn, "prompt")
        has_subject = bool(topic_words(prompt)) or not request
        if has_subject:
            request, answer = prompt, ""
        if has_subject or not answer or any(event.kind in CHANGE_KINDS for event in turn):
            answer = _first(turn[::-1], "answer") or answer
    return request, answer


def _turns(events: Sequence[Event]) -> Iterator[list[Event]]:
    turn: list[Event] = []
    for event in events:
        if event.kind == "prompt" and turn:
            yield turn
            turn = []
        turn.append(event)
    yield turn


def _turn_text(turn: list[Event], root: str) -> str:
    prompt = _first(turn, "prompt")
    clock = datetime.fromtimestamp(turn[0].time, UTC).strftime("%H:%M")
    is_brief = len(prompt) <= _HEADING_CHARS and "\n" not in prompt
    name = (prompt if is_brief else "Request") if prompt else "Continued"
    parts = [f"## {clock} {inert(name)}"] + ([] if is_brief else [_quote(prompt)])
    lines = []
    changed = _paths(turn, CHANGE_KINDS, root)
    read = [path for path in _paths(turn, ("read",), root) if path not in changed]
    for label, paths in (("Read", read), ("Changed", changed)):
        lines += [f"- {label} {some(map(code, paths), _LISTED_FILES)}"] if paths else []
    steps = list(dict.fromkeys(filter(None, map(_step, turn[::-1]))))[::-1]
    # Failures and commits say more than the commands around them.
    routine = [step for step in steps if step.startswith("- Ran ")][:-_LISTED_COMMANDS]
    steps = [step for step in steps if step not in routine][-3 * _LISTED_COMMANDS :]
    lines += [f"- Ran {len(routine)} earlier commands", *steps] if routine else steps
    parts += ["\n".join(lines)] if lines else []
    answers = (event.text for event in turn if event.kind == "answer")
    return "\n\n".join(parts + [f"Answer:\n\n{_quote(answer)}" for answer in answers])


def _step(event: Event) -> str:
    if event.kind == "command":
        return f"- Ran {code(one_line(event.text, 200))}"
    if event.kind == "search":
        return f"- Ran a search for {code(one_line(event.text, 200))}"
    if event.kind == "failure":
        return f"- Failed: {_failure(event, 400)}"
    return f"- Committed {inert(_commit(event))}" if event.kind == "commit" else ""


def _failure(event: Event, most: int) -> str:
    said = event.detail if len(event.detail) <= most else telling_line(event.detail)
    error = f" gave {code(gist(said, most))}" if said else ""
    return code(one_line(event.text, most // 2)) + error


def _commit(event: Event) -> str:
    return f"{event.detail[:10]} {one_line(event.text, 80)}".strip()


def _first(events: Sequence[Event], kind: str) -> str:
    return next((event.text for event in events if event.kind == kind), "")


def _paths(events: Sequence[Event], kinds: tuple[str, ...], root: str) -> list[str]:
    paths = (relative(event.text, root) for event in events if event.kind in kinds)
    return [one_line(path, 160) for path in dict.fromkeys(paths)]


def some(items: Iterable[str], most: int) -> str:
    every = list(items)
    return ", ".join(every[:most]) + (f" and {len(every) - most} more" if every[most:] else "")


def code(text: str) -> str:
    fence = "`" * (1 + max(map(len, re.findall("`+", text)), default=0))
    return f"{fence} {text} {fence}" if "`" in text else f"`{text}`"


def _quote(text: str) -> str:
    """In a quotation, no heading or open fence of the text reaches the rest of the page."""
    lines, fenced = [], False
    for line in both_ends(text, _PAGE_TEXT_CHARS).splitlines():
        fenced ^= line.lstrip().startswith("```")
        lines.append(f"> {line if fenced else inert(line)}".rstrip())
    return "\n".join(lines)


def unlinked(text: str) -> str:
    """For a header, where a link counts and cannot be escaped."""
    return re.sub(r"\[{2,}+|\]{2,}+", "", text).replace("](", "] (")


def inert(text: str) -> str:
    """Outside code, links and HTML are escaped: they were not written for this wiki."""
    return _CODE_OR_PROSE.sub(lambda part: part[1] or _MARKUP.sub(r"\\", part[0]), text)
