"""Tells whether an imported page is still as the import wrote it."""

import hashlib
import json

from lorewell_indexer.wiki.edits import set_fields
from lorewell_indexer.wiki.page import Page, parse_page

REVISION = "origin_revision"


def digest(value: object) -> str:
    return hashlib.sha256(json.dumps(value, sort_keys=True, default=str).encode()).hexdigest()[:12]


def is_untouched(page: Page) -> bool:
    return page.fields.text(REVISION).partition("-")[2] == _page_digest(page)


def sealed(text: str, source_digest: str) -> str:
    page_digest = _page_digest(parse_page("page.md", text.encode()))
    return set_fields(text, {REVISION: f"{source_digest}-{page_digest}"})


def _page_digest(page: Page) -> str:
    return digest([page.body.strip(), {k: v for k, v in page.fields.items() if k != REVISION}])
