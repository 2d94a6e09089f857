"""Writes a session's events as the turns of its page."""

from collections.abc import Iterator, Sequence
from datetime import UTC, datetime
from itertools import pairwise

from lorewell.memory.sessions import checks, command_output
from lorewell.memory.sessions.markup import code, inert, quotation, relative, some
from lorewell.memory.sessions.page_turns import LABELS, Turn, turns_of
from lorewell.memory.sessions.session_store import CHANGE_KINDS, Event
from lorewell.memory.text.agent_text import one_line
from lorewell.memory.text.excerpts import both_ends, gist

_LISTED_FILES = 20
_LISTED_COMMANDS = 12
_ANSWER_CHARS = 2000
_HEADING_CHARS = 80
_MID_TURN = ("aside", "reply", "refusal", "plan", "report", "summary")
_OCCASIONS = {"reply": "question", "refusal": "rejected"}


def turns_text(events: Sequence[Event], root: str, after: int = -1) -> str:
    """Render the events `after` one as Markdown, a section a turn. Paths start at `root`."""
    dead = amended_away(events)
    shown = [e for e in checks.with_outcomes(events) if e.id > after and e not in dead]
    return "".join(f"{_turn_text(turn, root)}\n\n" for turn in split_turns(shown))[:-1]


def turns_from(events: Sequence[Event], root: str = "") -> Sequence[Turn]:
    """Convert events to turns, as they would be read back from the page."""
    return turns_of(turns_text(events, root))


def changed_files(events: Sequence[Event], root: str) -> list[str]:
    """The files that it changed in its own checkout."""
    return [path for path in paths(events, CHANGE_KINDS, root) if not path.startswith("/")]


def amended_away(events: Sequence[Event]) -> list[Event]:
    """The commits that a later `--amend` replaced."""
    commits = [event for event in events if event.kind in ("commit", "amended")]
    return [old for old, new in pairwise(commits) if new.kind == "amended"]


def paths(events: Sequence[Event], kinds: tuple[str, ...], root: str) -> list[str]:
    found = (relative(event.text, root) for event in events if event.kind in kinds)
    return [one_line(path, 160) for path in dict.fromkeys(found)]


def commit_line(event: Event) -> str:
    subject = event.text.partition("\n")[0]
    return f"- Committed {inert(f'{event.detail[:10]} {one_line(subject, 120)}'.strip())}"


def failure_text(event: Event, most: int) -> str:
    said = event.detail if len(event.detail) <= most else command_output.telling_line(event.detail)
    error = f" gave {code(gist(said, most))}" if said else ""
    return code(one_line(event.text, most // 2)) + error


def split_turns(events: Sequence[Event]) -> Iterator[list[Event]]:
    turn: list[Event] = []
    for event in events:
        if event.kind == "prompt" and turn:
            yield turn
            turn = []
        turn.append(event)
    if turn:
        yield turn


def _turn_text(turn: list[Event], root: str) -> str:
    """Render one turn as Markdown.

    What was said is kept apart from what was done, as the two arrive by different ways.
    """
    prompt = turn[0].text if turn[0].kind == "prompt" else ""
    clock = datetime.fromtimestamp(turn[0].time, UTC).strftime("%H:%M")
    is_brief = len(prompt) <= _HEADING_CHARS and "\n" not in prompt
    name = (prompt if is_brief else "Request") if prompt else "Continued"
    parts = [f"## {clock} {inert(name)}", "" if is_brief else quotation(prompt)]
    for event in (event for event in turn if event.kind in _MID_TURN):
        if event.kind in _OCCASIONS:
            parts.append(_labelled(_OCCASIONS[event.kind], event.detail))
        parts.append(_labelled(event.kind, event.text))
    parts.append("\n".join(_work_lines(turn, root)))
    messages = (event.text for event in turn if event.kind in ("commit", "amended"))
    parts += [_labelled("commit", message.partition("\n")[2].strip()) for message in messages]
    answers = (event.text for event in turn if event.kind == "answer")
    parts += [_labelled("answer", both_ends(answer, _ANSWER_CHARS)) for answer in answers]
    return "\n\n".join(filter(None, parts))


def _labelled(kind: str, text: str) -> str:
    return f"{LABELS[kind]}\n\n{quotation(text)}" if text else ""


def _work_lines(turn: list[Event], root: str) -> list[str]:
    lines = []
    changed = paths(turn, CHANGE_KINDS, root)
    read = [path for path in paths(turn, ("read",), root) if path not in changed]
    for label, files in (("Read", read), ("Changed", changed)):
        lines += [f"- {label} {some(map(code, files), _LISTED_FILES)}"] if files else []
    steps = list(dict.fromkeys(filter(None, map(_step, turn[::-1]))))[::-1]
    # Failures and commits say more than the commands around them.
    routine = [step for step in steps if step.startswith("- Ran ")][:-_LISTED_COMMANDS]
    steps = [step for step in steps if step not in routine][-3 * _LISTED_COMMANDS :]
    return lines + ([f"- Ran {len(routine)} earlier commands", *steps] if routine else steps)


def _step(event: Event) -> str:
    match event.kind:
        case "command":
            return f"- Ran {code(one_line(event.text, 200))}"
        case "started":
            return f"- Started {code(one_line(event.text, 200))} in the background"
        case "search":
            return f"- Ran a search for {code(one_line(event.text, 200))}"
        case "failure":
            return f"- Failed: {failure_text(event, 400)}"
        case "commit" | "amended":
            return commit_line(event)
    return ""
