"""The service's socket, and the lock that keeps the service single."""

import contextlib
import fcntl
import os
import signal
import socket
import time

from lorewell.client import locations, wire

_CONTEST_SECONDS = 0.05  # a status check holds the lock for an instant
_STOP_SECONDS = 5.0


class Listener:
    def __init__(self, lock: int, path: str) -> None:
        self._lock = lock
        self._path = path
        with contextlib.suppress(FileNotFoundError):
            os.unlink(path)
        self.socket = socket.socket(socket.AF_UNIX)
        wire.at_address(path, self.socket.bind)
        os.chmod(path, 0o600)
        self.socket.listen(256)
        self._inode = os.stat(path).st_ino

    @classmethod
    def open(cls, home: str, wiki: str) -> "Listener | None":
        """Take the service's lock and listen on its socket. None if another service has it."""
        file = locations.run_file(home, wiki, "pid")
        for folder in (home, os.path.dirname(file)):
            os.makedirs(folder, 0o700, exist_ok=True)
        lock = os.open(file, os.O_RDWR | os.O_CREAT, 0o600)
        if not _takes(lock, fcntl.LOCK_EX):
            time.sleep(_CONTEST_SECONDS)
            if not _takes(lock, fcntl.LOCK_EX):
                os.close(lock)
                return None
        os.pwrite(lock, b"%-12d" % os.getpid(), 0)
        return cls(lock, locations.run_file(home, wiki, "sock"))

    def is_reachable(self) -> bool:
        try:
            return os.stat(self._path).st_ino == self._inode
        except OSError:
            return False

    def close(self) -> None:
        if self.is_reachable():
            os.unlink(self._path)
        self.socket.close()
        os.close(self._lock)


def running_pid(home: str, wiki: str) -> int | None:
    return holder(locations.run_file(home, wiki, "pid"))


def holder(pid_file: str) -> int | None:
    """Return the id of the process that holds the lock, as a hung service does and no dead one."""
    try:
        with open(pid_file, "rb") as stream:
            return None if _takes(stream.fileno(), fcntl.LOCK_SH) else int(stream.read())
    except (FileNotFoundError, ValueError):
        return None


def stop(home: str, wiki: str) -> int | None:
    """Stop the service, by force if need be, and give the process id that it had."""
    pid = running_pid(home, wiki)
    for how in (signal.SIGTERM, signal.SIGKILL):
        deadline = time.monotonic() + _STOP_SECONDS
        if pid and running_pid(home, wiki) == pid:
            with contextlib.suppress(ProcessLookupError):
                os.kill(pid, how)
                os.kill(pid, signal.SIGCONT)
        while pid and running_pid(home, wiki) == pid and time.monotonic() < deadline:
            time.sleep(0.01)
    return pid


def _takes(descriptor: int, kind: int) -> bool:
    try:
        fcntl.flock(descriptor, kind | fcntl.LOCK_NB)
    except BlockingIOError:
        return False
    return True
