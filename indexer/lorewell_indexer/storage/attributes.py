"""Copies a file's mode, owner and extended attributes to its replacement."""

import contextlib
import os
import shutil
import sys
from pathlib import Path

_COPYFILE_ACL = 1
_COPYFILE_XATTR = 4  # from macOS's copyfile.h


def copy_attributes(source: Path, target: Path, with_times: bool = False) -> None:
    """Copy the mode and, where the system allows, the owner, group and extended attributes."""
    status = source.stat()
    # Only root may give a file away, but its owner may choose among their groups.
    for owner, group in ((-1, status.st_gid), (status.st_uid, -1)):
        with contextlib.suppress(OSError):
            os.chown(target, owner, group)
    if sys.platform == "darwin":  # Python has no calls for them there, and Finder's tags are some.
        import ctypes

        flags = _COPYFILE_ACL | _COPYFILE_XATTR
        ctypes.CDLL(None).copyfile(os.fsencode(source), os.fsencode(target), None, flags)
    written = target.stat()
    shutil.copystat(source, target)
    if not with_times:
        os.utime(target, ns=(written.st_atime_ns, written.st_mtime_ns))
