"""Records which wiki briefed each session, and caches the last briefing for use on a timeout."""

import contextlib
import os
from pathlib import Path

from lorewell.client import last_briefing, locations
from lorewell.client.atomic import write_atomically
from lorewell.memory.core.memory import Memory

_KEPT_SECONDS = 14 * 86_400


def mark(memory: Memory, briefed: bool = True) -> None:
    """Record which wiki briefed the caller's session, or that it missed its briefing.

    The record is kept under the home, as the next prompt may go to another wiki.
    """
    _replace(_file(memory), os.fsencode(memory.wiki.root) if briefed else b"")


def is_owed(memory: Memory, if_unknown: bool) -> bool:
    """Whether the caller's session missed its briefing, or had it from another wiki."""
    try:
        return _file(memory).read_bytes() != os.fsencode(memory.wiki.root)
    except OSError:
        return if_unknown


def keep_last(memory: Memory, host: str, output: bytes) -> None:
    """Cache a briefing for use when the next one is late. Empty output blanks the cached one."""
    wiki = memory.wiki
    caller = memory.caller
    if caller.is_local:
        place = (str(wiki.home), str(wiki.root), host, caller.cwd, caller.persona)
        file = Path(last_briefing.file_for(*place))
        if output or file.exists():
            _replace(file, last_briefing.sealed(output))


def forget_old(memory: Memory) -> None:
    for file in _file(memory).parent.glob("*"):
        with contextlib.suppress(OSError):
            if file.stat().st_mtime < memory.now() - _KEPT_SECONDS:
                file.unlink()


def _file(memory: Memory) -> Path:
    return memory.wiki.home / "hooks" / "briefed" / locations.key(memory.caller.session)


def _replace(file: Path, data: bytes) -> None:
    with contextlib.suppress(OSError):  # In a sandbox, the agent is briefed all the same.
        file.parent.mkdir(parents=True, exist_ok=True)
        write_atomically(file, data, durable=False)
