"""Runs the service, detached, as clients start it."""

import logging
import os
import sys
from pathlib import Path

from lorewell.client import locations
from lorewell.service.listener import Listener

if __name__ == "__main__":
    os.chdir("/")
    # Listen before the slow imports, so that callers queue rather than start another.
    listener = Listener.open(locations.home(), locations.wiki())
    if listener is None:
        sys.exit(0)

    from lorewell.memory.admin.wikis import open_wiki
    from lorewell.memory.settings.logs import log_to_file
    from lorewell.service.service import Service

    log_to_file(Path(locations.home()))
    try:
        Service(open_wiki(create=False), listener).run()
    except Exception:
        logging.getLogger("lorewell.service").exception("The service failed")
        listener.close()
        os._exit(1)
    os._exit(0)
