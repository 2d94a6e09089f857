"""Reads the variables that a host sets for the commands of its agent."""

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Mapping

# The variable that each host sets, and the one with the session's id.
_MARKS = {
    "claude-code": ("CLAUDECODE", "CLAUDE_CODE_SESSION_ID"),
    "codex": ("CODEX_THREAD_ID", "CODEX_THREAD_ID"),
    "gemini-cli": ("GEMINI_CLI", ""),
    "opencode": ("OPENCODE", ""),
    "copilot-cli": ("COPILOT_CLI", "COPILOT_AGENT_SESSION_ID"),
    "grok": ("GROK_AGENT", "GROK_SESSION_ID"),
    "cursor": ("CURSOR_AGENT", ""),
}


def marked_agent(environment: "Mapping[str, str]", has_terminal: bool) -> tuple[str, str] | None:
    """The agent that runs this command, and its session."""
    for agent, (mark, session) in _MARKS.items():
        # Claude Code's commands get no terminal, and its mark may reach one that a person opens.
        if environment.get(mark) and not (has_terminal and agent == "claude-code"):
            return agent, environment.get(session, "")
    return None


def session_of(environment: "Mapping[str, str]", has_terminal: bool) -> str:
    return (marked_agent(environment, has_terminal) or ("", ""))[1]
