"""Real full and read-only disks, for programs run in a mount namespace of their own."""

import contextlib
import os
import subprocess
from pathlib import Path

import pytest

from support import BIN


class Mounts:
    """A namespace that lasts until it is closed. Only what `run` starts sees its mounts."""

    def __init__(self):
        command = ["unshare", "--user", "--map-root-user", "--mount", "sh", "-c", "echo; read _"]
        try:
            self._holder = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE)
        except FileNotFoundError:
            pytest.skip("There is no `unshare` here.")
        if not self._holder.stdout.readline():
            self.close()
            pytest.skip("Mount namespaces are not allowed here.")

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
            pytest.skip(f"Mounting is not allowed here: {done.stderr}")
