"""Moves garbage collection to the pauses between keys.

Each frame leaves thousands of objects behind, so a collection takes as long as several frames.
"""

import gc
import time

_OBJECTS_AT_ANY_TIME = 500_000
_OBJECTS_IN_A_PAUSE = 50_000
_PAUSE_SECONDS = 1.0


def postpone() -> None:
    gc.set_threshold(_OBJECTS_AT_ANY_TIME)


def collect_if_paused(last_input: float) -> None:
    is_paused = time.monotonic() - last_input > _PAUSE_SECONDS
    if is_paused and gc.get_count()[0] > _OBJECTS_IN_A_PAUSE:
        gc.collect()
