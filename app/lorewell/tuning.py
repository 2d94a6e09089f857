"""Every adjustment to Python's garbage collector and to glibc's allocator."""

import atexit
import contextlib
import gc
import time

_M_ARENA_MAX = -8
_PAUSE_SECONDS = 1.0


def for_a_command() -> None:
    """At the default rate, collecting is a good part of a command's time. So is its last run."""
    gc.set_threshold(50_000)
    atexit.register(gc.freeze)


def for_the_service() -> None:
    """Call it after the imports, or each full collection walks their objects in a request."""
    gc.freeze()
    gc.set_threshold(20_000)


def for_the_app() -> None:
    """A collection takes as long as several frames, so it is left to `collect_if_paused`."""
    gc.set_threshold(500_000)


def collect_if_paused(last_input: float) -> None:
    is_paused = time.monotonic() - last_input > _PAUSE_SECONDS
    if is_paused and gc.get_count()[0] > 50_000:
        gc.collect()


def limit_heaps(most: int) -> None:
    """glibc would keep a full heap for each thread. Call it before many threads have started."""
    _call_glibc("mallopt", _M_ARENA_MAX, most)


def release_memory() -> None:
    """Give freed memory back to the system."""
    _call_glibc("malloc_trim", 0)


def _call_glibc(function: str, *arguments: int) -> None:
    import ctypes

    with contextlib.suppress(AttributeError, OSError):  # Other allocators are left as they are.
        getattr(ctypes.CDLL(None), function)(*arguments)
