"""Runs a command as a person at a terminal does."""

import contextlib
import os
import subprocess

from support import BIN


def run_on_terminal(*arguments, answer):
    """Run a command that asks one question. Returns its exit code and all that it showed."""
    ours, theirs = os.openpty()
    command = [BIN / "lorewell", *map(str, arguments)]
    with subprocess.Popen(command, stdin=theirs, stdout=theirs, stderr=theirs) as process:
        os.close(theirs)
        os.write(ours, f"{answer}\n".encode())
        shown = b""
        with contextlib.suppress(OSError):  # Linux ends a terminal's output with an error.
            while more := os.read(ours, 4096):
                shown += more
    os.close(ours)
    return process.returncode, shown.decode()
