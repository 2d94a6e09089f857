"""When each hook last ran, and what went wrong lately.

It is kept under the home, in plain files, so that it works with no wiki and a bad config.
"""

import contextlib
import json
import os
import re
import time
from dataclasses import asdict, dataclass
from pathlib import Path

from lorewell.memory.text.redaction import Redactor

_MAX_MESSAGE_CHARS = 500
_MAX_ERROR_BYTES = 50_000
_NAME = re.compile(r"[A-Za-z][\w-]{0,39}", re.ASCII)


@dataclass(frozen=True)
class Run:
    host: str
    event: str  # the host's own name for it
    time: float


@dataclass(frozen=True)
class HookError:
    host: str
    event: str  # empty if the input did not get as far as naming one
    time: float
    message: str


def record_run(home: Path, host: str, event: str, moment: float | None = None) -> None:
    """Record that a hook ran, as the time on an empty file, so that writers need no lock."""
    if not (_NAME.fullmatch(host) and _NAME.fullmatch(event)):
        return
    moment = time.time() if moment is None else moment
    with contextlib.suppress(OSError):
        file = _made_folder(home) / f"{host}.{event}.ran"
        file.touch()
        os.utime(file, (moment, moment))


def record_error(
    home: Path, host: str, event: str, message: str, moment: float | None = None
) -> None:
    text = Redactor()(message[: 20 * _MAX_MESSAGE_CHARS])[:_MAX_MESSAGE_CHARS]
    error = HookError(host[:40], event[:40], time.time() if moment is None else moment, text)
    with contextlib.suppress(OSError):
        file = _made_folder(home) / "errors.jsonl"
        if file.exists() and file.stat().st_size > _MAX_ERROR_BYTES:
            file.replace(file.with_suffix(".old"))
        with file.open("a") as stream:
            stream.write(json.dumps(asdict(error)) + "\n")


def last_runs(home: Path) -> list[Run]:
    """The last run of each host's hook for each event, newest first."""
    files = (home / "hooks").glob("*.*.ran")
    runs = [Run(f.name.split(".")[0], f.name.split(".")[1], f.stat().st_mtime) for f in files]
    return sorted(runs, key=lambda run: -run.time)


def recent_errors(home: Path, limit: int = 10) -> list[HookError]:
    """The latest hook errors, newest first."""
    errors = []
    for name in ("errors.old", "errors.jsonl"):
        with contextlib.suppress(OSError):
            for line in (home / "hooks" / name).read_bytes().splitlines():
                with contextlib.suppress(ValueError, TypeError):  # A line cut short by a kill.
                    errors.append(HookError(**json.loads(line)))
    return errors[::-1][:limit]


def _made_folder(home: Path) -> Path:
    home.mkdir(mode=0o700, parents=True, exist_ok=True)
    (home / "hooks").mkdir(exist_ok=True)
    return home / "hooks"
