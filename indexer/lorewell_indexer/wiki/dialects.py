"""Recognises Dendron's and Logseq's folders, whose pages are written a little differently."""

import os
import re
from datetime import date
from pathlib import Path
from urllib.parse import unquote

from lorewell_indexer.wiki.date_forms import ordinal
from lorewell_indexer.wiki.dates import MONTHS
from lorewell_indexer.wiki.fields import Fields, split_items
from lorewell_indexer.wiki.paths import parent, stem

_LOGSEQ_FOLDER = re.compile(r"(?:^|/)(?=(?:pages|journals)/)")
_PROPERTY = re.compile(r"(?:- |  )?([\w-]++):: *+([^\n]*+)\n?")
_BLOCK_ID = re.compile(r"^[ \t]*+id:: ([0-9a-f-]{36})[ \t]*+$", re.MULTILINE)
_JOURNAL = re.compile(r"(?:^|/)journals/(\d{4})_(\d\d)_(\d\d)\.md$")


def dialect_of(root: Path, path: str) -> str:
    """`dendron`, `logseq` or nothing, by the files that those programs keep beside their pages."""
    for found in _LOGSEQ_FOLDER.finditer(path):
        if os.access(f"{root}/{path[: found.start()]}/logseq/config.edn", os.F_OK):
            return "logseq"
    folder = f"{root}/{parent(path)}"
    marks = ("root.schema.yml", "dendron.yml", "../dendron.yml")
    return "dendron" if any(os.access(f"{folder}/{mark}", os.F_OK) for mark in marks) else ""


def logseq_fields(path: str, body: str) -> Fields:
    """The names and tags that a page has from its opening properties and its file's name."""
    written = {}
    done = len(body) - len(body.lstrip())
    while found := _PROPERTY.match(body, done):
        written[found[1].lower()], done = found[2].strip(), found.end()
    fields = Fields(title=written.get("title") or logseq_name(path))
    for key, name in (("alias", "aliases"), ("tags", "tags")):
        if items := split_items(written.get(key, "")):
            fields[name] = [item.lstrip("#").strip("[]") for item in items]
    return fields


def logseq_name(path: str) -> str:
    """Logseq's page name for a file: `a___b.md` is `a/b`, and a journal is named for its day."""
    if found := _JOURNAL.search(path):
        try:
            day = date(*map(int, found.groups()))
        except ValueError:
            return stem(path)
        return f"{MONTHS[day.month - 1][:3].title()} {day.day}{ordinal(day.day)}, {day.year}"
    return unquote(stem(path).replace("___", "/"))


def logseq_block_ids(body: str) -> list[str]:
    """The block ids in a body, which `((id))` can refer to from any page."""
    return _BLOCK_ID.findall(body)
