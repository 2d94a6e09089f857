"""Notes that an agent is running `lorewell` in its shell, for hosts that leave no mark there."""

from lorewell.memory.core.memory import Memory
from lorewell.memory.text import command_patterns

_KEY = "an agent runs lorewell"
_SECONDS = 120  # A call that the user rejects has no end.


def begin(memory: Memory, command: str) -> None:
    if _runs_lorewell(command):
        caller = memory.caller
        memory.wiki.state.set(_KEY, [caller.name, caller.session, memory.now()])


def end(memory: Memory, command: str) -> None:
    if _runs_lorewell(command):
        memory.wiki.state.take(_KEY)


def running(memory: Memory) -> tuple[str, str] | None:
    """Return the agent that is running `lorewell` in its shell now, and its session."""
    agent, session, began = memory.wiki.state.get(_KEY) or ("", "", 0)
    return (agent, session) if abs(memory.now() - began) < _SECONDS else None


def _runs_lorewell(command: str) -> bool:
    return "lorewell" in command and any(command_patterns.made_by(command, ("lorewell",)))
