"""Puts a session's events into words, with no LLM: the turns of its page, and its handoff."""

import re
from collections.abc import Iterable, Iterator, Sequence
from datetime import UTC, datetime

from lorewell.memory.sessions.session_store import Event
from lorewell.memory.text.agent_text import one_line, shortened

_LISTED_FILES, _LISTED_COMMANDS = 20, 12
_PAGE_TEXT_CHARS = 2000
_HEADING_CHARS = 80
_MARKUP = re.compile(r"(?<!\\)(?=<[A-Za-z/!?])|(?<=\[)(?=\[)|(?<=\])(?=\()")
_CODE_OR_PROSE = re.compile(r"(`[^`\n]*+`)|[^`]+")


def turns_text(events: Sequence[Event], root: str) -> str:
    """A section for each turn. Paths are given from `root`."""
    return "\n\n".join(_turn_text(turn, root) for turn in _turns(events)) + "\n"


def title(events: Sequence[Event]) -> str:
    return unlinked(one_line(_first(events, "prompt"), 70))


def description(events: Sequence[Event], root: str) -> str:
    """How it stands, in a line or two."""
    changed = _paths(events, ("edited", "wrote"), root)
    parts = [one_line(_first(events[::-1], "answer") or _first(events[::-1], "prompt"), 220)]
    parts += [f"Changed {_some(changed, 4)}."] if changed else []
    return unlinked(one_line(" ".join(parts), 380))


def handoff_text(events: Sequence[Event], root: str) -> str:
    """What the next agent needs, most pressing first."""
    prompts = [event for event in events if event.kind == "prompt"]
    since = prompts[-1].id if prompts else 0
    answer = _first([event for event in events[::-1] if event.id > since], "answer")
    lines = [f"Began with: {one_line(prompts[0].text, 240)}"] if len(prompts) > 1 else []
    lines += [f"Last request: {one_line(prompts[-1].text, 360)}"] if prompts else []
    if answer:
        lines.append(f"Last answer: {one_line(answer, 600)}")
    else:
        earlier = _first(events[::-1], "answer")
        lines += ["No answer to it was recorded."] if prompts else []
        lines += [f"Earlier answer: {one_line(earlier, 300)}"] if earlier else []
    outcomes = {event.text: event for event in events if event.kind in ("command", "failure")}
    failing = sorted((e for e in outcomes.values() if e.kind == "failure"), key=lambda e: e.id)
    lines += [f"Failed when last run: {_failure(event, 140)}" for event in failing[-2:]]
    if changed := _paths(events[::-1], ("edited", "wrote"), root):
        lines.append(f"Changed: {_some(map(_code, changed), 8)}")
    if commits := [_commit(event) for event in events[::-1] if event.kind == "commit"]:
        lines.append(f"Committed: {_some(dict.fromkeys(commits), 3)}")
    if not lines and (read := _paths(events[::-1], ("read",), root)):
        lines.append(f"Read: {_some(map(_code, read), 8)}")
    return "".join(f"- {inert(line)}\n" for line in lines)


def relative(path: str, root: str) -> str:
    return path.removeprefix(root.rstrip("/") + "/") if root else path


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
    changed = _paths(turn, ("edited", "wrote"), root)
    read = [path for path in _paths(turn, ("read",), root) if path not in changed]
    for label, paths in (("Read", read), ("Changed", changed)):
        lines += [f"- {label} {_some(map(_code, paths), _LISTED_FILES)}"] if paths else []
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
        return f"- Ran {_code(one_line(event.text, 200))}"
    if event.kind == "failure":
        return f"- Failed: {_failure(event, 400)}"
    return f"- Committed {inert(_commit(event))}" if event.kind == "commit" else ""


def _failure(event: Event, most: int) -> str:
    error = f" gave {_code(one_line(event.detail, most))}" if event.detail else ""
    return _code(one_line(event.text, most // 2)) + error


def _commit(event: Event) -> str:
    return f"{event.detail[:10]} {one_line(event.text, 80)}"


def _first(events: Sequence[Event], kind: str) -> str:
    return next((event.text for event in events if event.kind == kind), "")


def _paths(events: Sequence[Event], kinds: tuple[str, ...], root: str) -> list[str]:
    paths = (relative(event.text, root) for event in events if event.kind in kinds)
    return [one_line(path, 160) for path in dict.fromkeys(paths)]


def _some(items: Iterable[str], most: int) -> str:
    every = list(items)
    return ", ".join(every[:most]) + (f" and {len(every) - most} more" if every[most:] else "")


def _code(text: str) -> str:
    fence = "`" * (1 + max(map(len, re.findall("`+", text)), default=0))
    return f"{fence} {text} {fence}" if "`" in text else f"`{text}`"


def _quote(text: str) -> str:
    """In a quotation, no heading or open fence of the text reaches the rest of the page."""
    lines, fenced = [], False
    for line in shortened(text, _PAGE_TEXT_CHARS).splitlines():
        fenced ^= line.lstrip().startswith("```")
        lines.append(f"> {line if fenced else inert(line)}".rstrip())
    return "\n".join(lines)


def unlinked(text: str) -> str:
    """For a header, where a link counts and cannot be escaped."""
    return re.sub(r"\[{2,}+|\]{2,}+", "", text).replace("](", "] (")


def inert(text: str) -> str:
    """Outside code, links and HTML are escaped: they were not written for this wiki."""
    return _CODE_OR_PROSE.sub(lambda part: part[1] or _MARKUP.sub(r"\\", part[0]), text)
