"""Keeps glibc from hoarding memory. Other systems' allocators are left as they are."""

import contextlib
import ctypes

_M_ARENA_MAX = -8


def limit_heaps(most: int) -> None:
    """It would keep a full heap for each thread. Call it before the process has started many."""
    with contextlib.suppress(AttributeError, OSError):
        ctypes.CDLL(None).mallopt(_M_ARENA_MAX, most)


def release_memory() -> None:
    """Give freed memory back to the system."""
    with contextlib.suppress(AttributeError, OSError):
        ctypes.CDLL(None).malloc_trim(0)
