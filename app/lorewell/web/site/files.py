"""Serves attachments, so that none can run anything in the reader's browser."""

import posixpath

from starlette.responses import FileResponse, Response

from lorewell.memory.core.memory import Memory
from lorewell.memory.search import attachments
from lorewell.memory.text.data_files import table_beside
from lorewell_indexer.errors import NotFound
from lorewell_indexer.wiki.paths import is_direct

_TABLES = table_beside(__file__)
_SHOWN: dict[str, str] = _TABLES["shown"]
_TAGS = {"image": "img", "audio": "audio", "video": "video"}
# An SVG that is opened by itself is a document. This leaves it its styles and no more.
_POLICY = (
    "sandbox; default-src 'none'; style-src 'unsafe-inline'; img-src data:; frame-ancestors 'none'"
)


def is_served(path: str) -> bool:
    """Whether a file may be served.

    Only documents and media are, as a wiki's folder may also hold keys and settings.
    """
    return _extension(path) in _SHOWN or _extension(path) in _TABLES["downloaded"]


def media_kind(path: str) -> str:
    """The HTML element that shows the file within a page, if any does."""
    return _TAGS.get(_SHOWN.get(_extension(path), "").partition("/")[0], "")


def attachment(memory: Memory, path: str) -> Response:
    root = memory.wiki.root
    is_known = is_served(path) and attachments.resolver(memory).exact(path) == path
    if not (is_known and is_direct(root, path) and (root / path).is_file()):
        raise NotFound("There is no such attachment.")
    shown = _SHOWN.get(_extension(path))
    return FileResponse(
        root / path,
        headers={"Content-Security-Policy": _POLICY},
        media_type=shown or "application/octet-stream",
        filename=posixpath.basename(path),
        content_disposition_type="inline" if shown else "attachment",
    )


def _extension(path: str) -> str:
    return posixpath.splitext(path)[1][1:].lower()
