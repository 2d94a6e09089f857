"""The log that background work writes to. Secrets are taken out of it too."""

import contextlib
import logging
from logging.handlers import RotatingFileHandler
from pathlib import Path

from lorewell.memory.text.redaction import Redactor


class _Redacting(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        return Redactor()(super().format(record))


def log_file(home: Path) -> Path:
    return home / "logs" / "lorewell.log"


def log_to_file(home: Path) -> None:
    handler: logging.Handler = logging.NullHandler()
    with contextlib.suppress(OSError):
        home.mkdir(mode=0o700, parents=True, exist_ok=True)
        log_file(home).parent.mkdir(exist_ok=True)
        handler = RotatingFileHandler(log_file(home), maxBytes=1_000_000, backupCount=1, delay=True)
    handler.setFormatter(_Redacting("%(asctime)s %(process)d %(levelname)s %(message)s"))
    logging.raiseExceptions = False
    logging.basicConfig(level=logging.WARNING, handlers=[handler])
    for package in ("lorewell", "lorewell_indexer"):
        logging.getLogger(package).setLevel(logging.INFO)
