"""Replaces a file so that a reader, or a crash, finds it whole."""

import _thread
import contextlib
import os


def write_atomically(
    file: "str | os.PathLike[str]", data: bytes, mode: int = 0o600, durable: bool = True
) -> None:
    """Write a file through a temporary one and a rename.

    `mode` is for a new file; one that exists keeps its own. A cache need not be `durable`.
    """
    folder, name = os.path.split(file)
    draft = os.path.join(folder, f".{name}.lorewell-{os.getpid()}-{_thread.get_ident()}")
    try:
        with open(os.open(draft, os.O_WRONLY | os.O_CREAT | os.O_TRUNC, mode), "wb") as stream:
            with contextlib.suppress(FileNotFoundError):
                os.chmod(draft, os.stat(file).st_mode)
            stream.write(data)
            stream.flush()
            if durable:
                _make_durable(stream.fileno())
        os.replace(draft, file)
    except BaseException:
        with contextlib.suppress(OSError):
            os.unlink(draft)
        raise


def _make_durable(descriptor: int) -> None:
    import fcntl

    os.fsync(descriptor)
    if full_sync := getattr(fcntl, "F_FULLFSYNC", 0):  # macOS stops at the drive's cache.
        with contextlib.suppress(OSError):  # A network share has none.
            fcntl.fcntl(descriptor, full_sync)
