"""Tells a session whose host has died from one that is only quiet."""

from pathlib import Path

from lorewell.memory.core.caller import Caller
from lorewell.memory.sessions.session_store import Session

IDLE_SECONDS = 30 * 60
# A terminal left open overnight holds work that the next session should still hear of.
_IDLE_WHILE_RUNNING_SECONDS = 8 * 3600


def host_process(caller: Caller) -> str:
    """The host's process id and start time, which together are never reused."""
    pid = caller.environment.get("LOREWELL_HOST_PID", "") if caller.is_local else ""
    return _process(pid) if pid.isdigit() else ""


def is_over(session: Session, now: float) -> bool:
    if session.ended:
        return True
    if not session.process:
        return now - session.last > IDLE_SECONDS
    is_gone = _process(session.process.partition(":")[0]) != session.process
    return is_gone or now - session.last > _IDLE_WHILE_RUNNING_SECONDS


def _process(pid: str) -> str:
    try:
        state, *rest = Path(f"/proc/{pid}/stat").read_bytes().rpartition(b")")[2].split()
    except OSError:
        return ""
    return "" if state == b"Z" else f"{pid}:{int(rest[18])}"
