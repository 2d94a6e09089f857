"""A number for each state of a file, by which a change is noticed without reading it."""

import os
import time

# A file this new could change again without its times moving, on a disk with a coarse clock.
_TOO_FRESH_NS = 20_000_000
_COARSE_TOO_FRESH_NS = 2_000_000_000
UNSETTLED = 0


def signature(seen: os.stat_result) -> int:
    """A hash of the file's times, size and inode, which changes whenever the file does."""
    return hash((seen.st_mtime_ns, seen.st_ctime_ns, seen.st_size, seen.st_ino)) or 1


def settled_signature(seen: os.stat_result) -> int:
    margin = _TOO_FRESH_NS if seen.st_ctime_ns % 1_000_000 else _COARSE_TOO_FRESH_NS
    return UNSETTLED if abs(time.time_ns() - seen.st_ctime_ns) < margin else signature(seen)
