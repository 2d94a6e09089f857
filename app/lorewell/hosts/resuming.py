"""Builds the command that resumes a past session in its host."""

import os
import re
import shlex

_COMMANDS = {
    "claude-code": "claude --resume {}",
    "codex": "codex resume {}",
    "gemini-cli": "gemini --resume {}",
    "opencode": "opencode --session {}",
    "copilot-cli": "copilot --resume={}",
}
# An id comes from a header, which anyone may have written. No other can pass for an option.
_ID = re.compile(r"\w[\w.-]*", re.ASCII)


def resume_command(host: str, session_id: str, folder: str) -> str:
    """Build the shell command that resumes a session.

    It is empty for a host that has no such command, or for another machine's session.
    """
    if host not in _COMMANDS or not _ID.fullmatch(session_id):
        return ""
    command = _COMMANDS[host].format(session_id)
    # Most hosts look for a session among those of the current folder.
    is_there = os.path.isabs(folder) and folder.isprintable() and os.path.isdir(folder)
    return f"cd {shlex.quote(folder)} && {command}" if is_there else command
