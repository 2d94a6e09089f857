"""Answers one event without the service. `lorewell-hook` starts it as `HOST EVENT KEY`."""

import os
import signal
import sys
import time
from pathlib import Path

from lorewell.client import hook, locations

_INPUT_SECONDS = 2.0
# With the service off, the host waits for this process. Otherwise it is detached.
_ATTACHED_SECONDS = 8
_DETACHED_SECONDS = 120


def main() -> None:
    signal.signal(signal.SIGALRM, lambda *_: os._exit(0))
    signal.alarm(_ATTACHED_SECONDS if locations.service_is_off() else _DETACHED_SECONDS)
    try:
        # Read before the slow imports: a large event keeps the hook waiting until it is taken.
        _answer(hook.read_all(0, time.monotonic() + _INPUT_SECONDS)[0])
    finally:
        os._exit(0)


def _answer(payload: bytes) -> None:
    from lorewell.hooks.handling import Request, handle_opening
    from lorewell.memory.admin.wikis import local_caller, open_wiki
    from lorewell.memory.core.memory import Memory, begin_request
    from lorewell.memory.settings.logs import log_to_file
    from lorewell_indexer.index.spare_folder import remove_spares

    def open_memory() -> Memory:
        hook.follow_session_of(payload)
        wiki = open_wiki(create=False)
        wiki.refresh()
        return begin_request(wiki, local_caller())

    log_to_file(home := Path(locations.home()))
    host, event, key = sys.argv[1:]
    answer = handle_opening(open_memory, home, Request(host, event, key, payload), os.environ)
    try:
        with open(1, "wb") as stdout:
            stdout.write(answer.output)
    except OSError:
        if answer.unheard:
            answer.unheard()
    if answer.afterwards:
        answer.afterwards()
    remove_spares()  # Leaving by `os._exit` skips the handlers that would.


if __name__ == "__main__":
    main()
