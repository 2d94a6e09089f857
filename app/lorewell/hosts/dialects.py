"""Describes what each host can receive and when, and formats our text as its exact output."""

import json
from collections.abc import Callable, Set
from dataclasses import dataclass
from typing import Literal

from lorewell.hosts.events import Event, Moment, event_from, parsed
from lorewell_indexer.errors import Invalid

Evidence = Literal["run", "source", "docs"]
Output = dict[str, object]


@dataclass(frozen=True)
class Reply:
    text: str = ""  # for the model
    line: str = ""  # for the person
    holds: bool = False  # the command is refused, with the text as the reason


def _nested(event: Event, text: str) -> Output:
    return {"hookSpecificOutput": {"hookEventName": event.name, "additionalContext": text}}


def _flat(event: Event, text: str) -> Output:
    return {"additionalContext": text}


def _denied(event: Event, reason: str) -> Output:
    return {"permissionDecision": "deny", "permissionDecisionReason": reason}


def _denied_nested(event: Event, reason: str) -> Output:
    return {"hookSpecificOutput": {"hookEventName": event.name} | _denied(event, reason)}


def _injected_step(event: Event, text: str) -> Output:
    """Format text as a step for Antigravity to inject.

    A step that it does not know fails the turn, so the lasting kind goes only to the newer
    versions, which send the prompt.
    """
    step = {"systemMessage": {"systemMessage": text}} if event.text else {"ephemeralMessage": text}
    return {"injectSteps": [step]}


@dataclass(frozen=True)
class Dialect:
    agent: str  # the name that pages are stamped with
    hears: Set[Moment]  # where its model gets our text. Elsewhere any output is an error
    checked: Evidence  # how that, and all else here, is known
    shape: Callable[[Event, str], Output | str] = _nested
    refusal: Callable[[Event, str], Output] | None = None  # where a command can be held
    reason_chars: int = 0  # where it cuts the reason for that, if it does
    shows_lines: bool = False  # whether the person sees a `systemMessage`
    reports_prompt: bool = True
    repeats_prompt: bool = False  # before each request to the model
    reports_failure: bool = True  # whether a failed command can be told from the payload
    reports_end: bool = True
    restarts: bool = False  # whether a start follows a compaction
    keeps_context: bool = False  # whether a resumed session still has what its start told it
    borrows_hooks: bool = False  # it runs other hosts' too, so an event may come more than once
    clients: tuple[str, ...] = ()  # what it calls itself over MCP

    def output(self, event: Event, reply: Reply) -> bytes:
        shaped: Output | str = {}
        if reply.holds and self.refusal:
            shaped = self.refusal(event, reply.text)
        elif reply.text and event.moment in self.hears:
            shaped = self.shape(event, reply.text)
        if isinstance(shaped, str):
            return shaped.encode()
        if reply.line and self.shows_lines:
            shaped["systemMessage"] = reply.line
        return json.dumps(shaped, ensure_ascii=False).encode() if shaped else b""


_ALL: Set[Moment] = {"start", "subagent", "prompt", "before_tool", "tool"}
_MAIN: Set[Moment] = {"start", "prompt", "tool"}
DIALECTS = {
    "claude": Dialect(
        "claude-code",
        _ALL,
        "run",
        refusal=_denied_nested,
        shows_lines=True,
        restarts=True,
        keeps_context=True,
    ),
    "codex": Dialect(
        "codex",
        _ALL,
        "run",
        refusal=_denied_nested,
        shows_lines=True,
        reports_failure=False,
        restarts=True,
        keeps_context=True,
        clients=("codex-mcp-client",),
    ),
    "gemini": Dialect(
        "gemini-cli",
        _MAIN,
        "run",
        refusal=lambda _, reason: {"decision": "deny", "reason": reason},
        shows_lines=True,
        clients=("gemini-cli-mcp-client",),
    ),
    "opencode": Dialect(
        "opencode",
        _ALL - {"before_tool"},
        "run",
        refusal=_denied_nested,
        shows_lines=True,
        restarts=True,
    ),
    "copilot": Dialect(
        "copilot-cli",
        _ALL,
        "run",
        _flat,
        _denied,
        borrows_hooks=True,
        clients=("copilot-cli", "github-copilot-developer"),
    ),
    # What it is told before a tool comes only with the result, so nothing is said then.
    "grok": Dialect(
        "grok",
        {"tool"},
        "run",
        refusal=_denied_nested,
        reason_chars=256,
        borrows_hooks=True,
        clients=("grok-shell-lorewell",),
    ),
    "kimi": Dialect(
        "kimi-code", {"prompt"}, "run", lambda _, text: {"message": text}, _denied_nested
    ),
    "cursor": Dialect(
        "cursor",
        _ALL - {"subagent"},
        "source",
        lambda _, text: {"additional_context": text},
        # Its runner gives the model the `user_message`.
        lambda _, reason: {"permission": "deny", "user_message": reason},
        borrows_hooks=True,
        clients=("cursor-vscode",),
    ),
    # It runs either its own agent or Copilot CLI's, and each reads one of the two forms.
    "vscode": Dialect(
        "vscode",
        _ALL - {"prompt"},
        "docs",
        lambda event, text: _nested(event, text) | _flat(event, text),
        lambda event, reason: _denied_nested(event, reason) | _denied(event, reason),
        reports_failure=False,
        reports_end=False,
        borrows_hooks=True,
        clients=("Visual Studio Code", "Visual Studio Code - Insiders"),
    ),
    "kiro": Dialect(
        "kiro",
        {"start", "prompt"},
        "docs",
        lambda _, text: text,
        reports_failure=False,
        reports_end=False,
    ),
    "devin": Dialect("devin", _MAIN, "docs", reports_failure=False, borrows_hooks=True),
    "antigravity": Dialect(
        "antigravity",
        {"prompt"},
        "docs",
        _injected_step,
        repeats_prompt=True,
        reports_failure=False,
        reports_end=False,
    ),
    "command-code": Dialect(
        "command-code",
        {"start", "tool"},
        "docs",
        reports_prompt=False,
        reports_failure=False,
        reports_end=False,
    ),
}


def dialect_of(host: str) -> Dialect:
    if host not in DIALECTS:
        raise Invalid(f"{host!r} is not a host. Name one of {', '.join(DIALECTS)}.")
    return DIALECTS[host]


def agent_name(client: str) -> str:
    """The name that a host's hooks go by, from the one that it gives over MCP."""
    return next((d.agent for d in DIALECTS.values() if client in d.clients), client)


def read_event(dialect: Dialect, payload: bytes, name: str = "") -> Event:
    return event_from(parsed(payload), name, dialect.reports_failure)
