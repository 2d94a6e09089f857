"""Answers one event without the service. `lorewell-hook` starts it as `HOST EVENT KEY`."""

import contextlib
import logging
import os
import signal
import sys
import time
from pathlib import Path

from lorewell.client import hook, locations
from lorewell.hooks.handling import Request, handle
from lorewell.memory.core import Memory
from lorewell.memory.logs import log_to_file
from lorewell.memory.setup import local_caller, open_wiki

_INPUT_SECONDS = 2.0
# With the service off, the host waits for this process. Otherwise it is detached.
_ATTACHED_SECONDS, _DETACHED_SECONDS = 8, 120


def main() -> None:
    signal.signal(signal.SIGALRM, lambda *_: os._exit(0))
    signal.alarm(_ATTACHED_SECONDS if locations.service_is_off() else _DETACHED_SECONDS)
    log_to_file(Path(locations.home()))
    host, event, key = sys.argv[1:]
    try:
        payload = hook.read_all(0, time.monotonic() + _INPUT_SECONDS)[0]
        wiki = open_wiki(create=False)
        wiki.refresh()
        answer = handle(Memory(wiki, local_caller()), Request(host, event, key, payload))
        with contextlib.suppress(BrokenPipeError), open(1, "wb") as stdout:
            stdout.write(answer.output)
        if answer.afterwards:
            answer.afterwards()
    except Exception as error:
        logging.getLogger("lorewell.hooks").warning("The %s hook failed: %s", host, error)
    os._exit(0)


if __name__ == "__main__":
    main()
