"""Finds a place for an index whose own folder is read-only or on a full disk."""

import atexit
import contextlib
import os
import shutil
import tempfile
from pathlib import Path

# SQLite needs this much even to read a catalog.
_LEAST_BYTES = 65_536
_AMPLE_BYTES = 500_000_000
_MEMORY_DISK = "/dev/shm"
_spares: list[str] = []


def can_hold_index(home: Path) -> bool:
    """Whether the folder is writable and has room. Tantivy must write even to search.

    A sandbox may forbid that."""
    try:
        home.mkdir(parents=True, exist_ok=True)
        folders = (home, *home.glob("index-v*"), *home.glob("index-v*/pa*"))
        for folder in filter(Path.is_dir, folders):
            tempfile.TemporaryFile(dir=folder).close()
        return shutil.disk_usage(home).free >= _LEAST_BYTES
    except FileNotFoundError:  # It is being deleted, and can be made again.
        return True
    except OSError:
        return False


def spare_folder(home: Path) -> Path:
    """Make a temporary folder for this process on a disk with room, or else return `home`."""
    disks = [disk for disk in (os.environ.get("TMPDIR") or "/tmp", _MEMORY_DISK) if _free(disk)]
    # The temporary folder is often on the very disk that is full.
    for disk in sorted(disks, key=lambda disk: _free(disk) < _AMPLE_BYTES):
        with contextlib.suppress(OSError):
            spare = tempfile.mkdtemp(prefix="lorewell-index-", dir=disk)
            _spares.append(spare)
            return Path(spare)
    return home


@atexit.register
def remove_spares() -> None:
    """Delete the spare folders. A process that leaves by `os._exit` has to call this itself."""
    while _spares:
        shutil.rmtree(_spares.pop(), ignore_errors=True)


def _free(folder: str | Path) -> int:
    """The bytes left on a folder's disk, or 0 if they are too few to be of use."""
    try:
        free = shutil.disk_usage(folder).free
    except OSError:
        return 0
    return free if free >= _LEAST_BYTES else 0
