"""Real full and read-only disks, for programs run in a mount namespace of their own."""

import contextlib
import ctypes
import os
import subprocess
from pathlib import Path

import pytest

from support import BIN

_CAPABILITIES_3 = 0x20080522
_OVERRIDES_MODES = 0b110  # CAP_DAC_OVERRIDE and CAP_DAC_READ_SEARCH


def _give_up(cause):
    (pytest.fail if os.environ.get("CI") else pytest.skip)(cause)


@contextlib.contextmanager
def bound_by_modes():
    """Have this thread obey the files' permissions, even as root."""
    if os.geteuid():
        yield
        return
    libc = ctypes.CDLL(None)
    header, powers = (ctypes.c_uint32 * 2)(_CAPABILITIES_3, 0), (ctypes.c_uint32 * 6)()
    assert libc.capget(header, powers) == 0
    effective = powers[0]
    powers[0] &= ~_OVERRIDES_MODES
    assert libc.capset(header, powers) == 0
    try:
        yield
    finally:
        powers[0] = effective
        libc.capset(header, powers)


class Mounts:
    """A namespace that lasts until it is closed. Only what `run` starts sees its mounts."""

    def __init__(self):
        command = ["unshare", "--user", "--map-root-user", "--mount", "sh", "-c", "echo; read _"]
        try:
            self._holder = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE)
        except FileNotFoundError:
            _give_up("There is no `unshare` here.")
        if not self._holder.stdout.readline():
            self.close()
            _give_up("Mount namespaces are not allowed here.")

    def close(self):
        self._holder.communicate()

    def run(self, *command, input=""):
        enter = ["nsenter", f"--target={self._holder.pid}", "--user", "--mount"]
        here = ["--preserve-credentials", "env", f"--chdir={os.getcwd()}"]
        return subprocess.run(
            [*enter, *here, *map(str, command)],
            capture_output=True,
            text=True,
            input=input,
            timeout=120,
        )

    def lorewell(self, *arguments, ok=True, program="lorewell", input=""):
        done = self.run(BIN / program, *arguments, input=input)
        assert ok is None or (done.returncode == 0) == ok, done.stdout + done.stderr
        assert "Traceback" not in done.stderr and "hit a fault" not in done.stderr, done.stderr
        return done

    def make_read_only(self, folder):
        self._shell('mount --bind "$0" "$0" && mount -o remount,ro,bind "$0"', folder)

    def make_small(self, folder):
        """Put a copy of the folder, on a disk of 8 MB, in its place."""
        copy = 'cd "$0" && mount -t tmpfs -o size=8m small "$0" && cp -a ./. "$0"'
        self._shell(copy, folder)

    def fill(self, folder, spare=0):
        """Leave this many bytes free on a small disk."""
        filler = self.seen(folder) / ".filler"
        filler.unlink(missing_ok=True)
        with contextlib.suppress(OSError), filler.open("wb", buffering=0) as stream:
            for _ in range(4096):
                stream.write(bytes(4096))
        os.truncate(filler, filler.stat().st_size - spare)

    def seen(self, path):
        """Where this process finds what the namespace has at a path."""
        return Path(f"/proc/{self._holder.pid}/root{path}")

    def _shell(self, script, folder):
        if (done := self.run("sh", "-c", script, folder)).returncode:
            _give_up(f"Mounting is not allowed here: {done.stderr}")
