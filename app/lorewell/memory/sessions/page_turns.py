"""Reads a session's page back into turns. It is all that remains of an old or imported session."""

import re
from dataclasses import dataclass, field
from functools import cached_property, lru_cache

from lorewell.memory.sessions import prompts

# The line that stands above each kind of quotation on the page.
LABELS = {
    "aside": "On the way:",
    "question": "Question:",
    "reply": "The user's reply:",
    "rejected": "Rejected:",
    "refusal": "The user's reason:",
    "plan": "Approved plan:",
    "report": "A subagent's report:",
    "summary": "Summary at compaction:",
    "commit": "Commit message:",
    "answer": "Answer:",
}
USER_KINDS = ("prompt", "reply", "refusal")
KINDS = {label: kind for kind, label in LABELS.items()}
HEADING = re.compile(r"^## (\d\d:\d\d) (.*)", re.MULTILINE)
_QUOTATION = re.compile(r"^(?:([^>\n][^\n]*)\n\n)?((?:>.*\n?)+)", re.MULTILINE)
_CODE = re.compile(r"`([^`\n]+)`")
_ESCAPE = re.compile(r"\\(?=[<\[(%])")
UNNAMED = "Request"
CONTINUED = "Continued"


@dataclass(frozen=True)
class Remark:
    kind: str  # "prompt", or one of `LABELS`
    text: str

    @property
    def is_users(self) -> bool:
        return self.kind in USER_KINDS

    @cached_property
    def topics(self) -> frozenset[str]:
        return prompts.topics(self.text)


@dataclass(eq=False)
class Turn:
    clock: str  # when it began, as HH:MM
    text: str = ""  # as on the page
    remarks: list[Remark] = field(default_factory=list)
    changed: list[str] = field(default_factory=list)
    commits: list[str] = field(default_factory=list)  # a short id, if it is known, and a subject
    commands: list[str] = field(default_factory=list)

    @property
    def has_work(self) -> bool:
        """Whether the agent used a tool, and did not only talk."""
        return "\n- " in self.text

    def said(self, kind: str) -> str:
        """The last remark of this kind."""
        return next((r.text for r in reversed(self.remarks) if r.kind == kind), "")

    @cached_property
    def request(self) -> str:
        """What was asked for. A slash command that no agent answered asked for nothing."""
        prompt = self.said("prompt")
        if prompt.startswith("/") and len(self.remarks) == 1 and not self.changed:
            return ""
        return prompts.headline(prompt) or prompts.plan_heading(self.said("plan"))

    @cached_property
    def topics(self) -> frozenset[str]:
        return frozenset().union(*(remark.topics for remark in self.remarks))


@lru_cache(maxsize=16)
def turns_of(body: str) -> tuple[Turn, ...]:
    """Parse a page's turns as `read_turns` does, with a cache of the last few pages."""
    return read_turns(body)


def read_turns(body: str) -> tuple[Turn, ...]:
    _, *parts = HEADING.split(body)
    turns: list[Turn] = []
    for clock, name, text in zip(parts[::3], parts[1::3], parts[2::3], strict=True):
        if name.strip() != CONTINUED or not turns:
            turns.append(Turn(clock))
        _fill(turns[-1], name.strip(), text)
    return tuple(turns)


def unescaped(text: str) -> str:
    return _ESCAPE.sub("", text)


def unquoted(quotation: str) -> str:
    return unescaped("\n".join(line[2:] for line in quotation.splitlines()))


def _fill(turn: Turn, name: str, text: str) -> None:
    def items(label: str) -> list[str]:
        return re.findall(rf"^- {label} (.*)", text, re.MULTILINE)

    turn.text += f"{name}{text}"
    if name not in (UNNAMED, CONTINUED):
        _add_prompt(turn, unescaped(name))
    for label, lines in _QUOTATION.findall(text):
        quoted = unquoted(lines)
        if label in KINDS:
            turn.remarks.append(Remark(KINDS[label], quoted))
        elif name == UNNAMED and not label:
            _add_prompt(turn, quoted)
    turn.changed += [path for line in items("Changed") for path in _CODE.findall(line)]
    turn.commits += [unescaped(line) for line in items("Committed")]
    turn.commands += [line.strip("` ") for line in items("Ran") if line.startswith("`")]


def _add_prompt(turn: Turn, prompt: str) -> None:
    # Earlier releases kept some wrappers.
    if prompts.is_plan(prompt := prompts.without_host_text(prompt)):
        turn.remarks.append(Remark("plan", prompts.plan_in(prompt)))
    elif prompt:
        turn.remarks.append(Remark("prompt", prompt))
