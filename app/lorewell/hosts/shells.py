"""Tells an agent that runs `lorewell` in its shell from the person at a terminal."""

from collections.abc import Mapping

from lorewell.memory.core.memory import Memory
from lorewell.memory.sessions import shell_calls

# The variable that each host sets for its agent's commands, and the one with the session's id.
_MARKS = {
    "claude-code": ("CLAUDECODE", "CLAUDE_CODE_SESSION_ID"),
    "codex": ("CODEX_THREAD_ID", "CODEX_THREAD_ID"),
    "gemini-cli": ("GEMINI_CLI", ""),
    "opencode": ("OPENCODE", ""),
    "copilot-cli": ("COPILOT_CLI", "COPILOT_AGENT_SESSION_ID"),
    "grok": ("GROK_AGENT", "GROK_SESSION_ID"),
    "cursor": ("CURSOR_AGENT", ""),
}


def as_its_caller(memory: Memory, has_terminal: bool) -> Memory:
    """The wiki as whoever really runs this command sees it."""
    agent = _marked(memory.caller.environment, has_terminal)
    agent = agent or (None if has_terminal else shell_calls.running(memory))
    if agent is None:
        return memory
    return memory.acting(
        kind="agent",
        name=agent[0],
        session=agent[1],
        writes_for_team=True,  # A command reaches a team's page only if it is told to.
        reports_proposals=False,
    )


def session_of(environment: Mapping[str, str], has_terminal: bool) -> str:
    """The session whose agent runs this command, where its host says."""
    return (_marked(environment, has_terminal) or ("", ""))[1]


def _marked(environment: Mapping[str, str], has_terminal: bool) -> tuple[str, str] | None:
    for agent, (mark, session) in _MARKS.items():
        # Claude Code's commands get no terminal, and its mark may reach one that a person opens.
        if environment.get(mark) and not (has_terminal and agent == "claude-code"):
            return agent, environment.get(session, "")
    return None
