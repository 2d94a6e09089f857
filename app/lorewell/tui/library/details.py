"""What is known about a page: who wrote it and on what basis, its neighbours, and its rank."""

import re
from collections.abc import Iterable, Mapping

from textual.content import Content

from lorewell.memory.core.memory import Memory
from lorewell.memory.pages.headers import PROVENANCE, STANDING
from lorewell.memory.search import reader
from lorewell.memory.search.keywords import keywords_in
from lorewell.memory.search.similar import Similar, similar
from lorewell.memory.text.plurals import counted
from lorewell.memory.text.times import local_time
from lorewell.memory.validity.usage import uses
from lorewell.tui import text
from lorewell.tui.text import BLANK, MUTED, joined, plain
from lorewell.tui.widgets.reader import Document
from lorewell_indexer.errors import NotFound
from lorewell_indexer.wiki.fields import LINK_KEYS, Fields
from lorewell_indexer.wiki.page import Page

# The keys of a filed page that are told here, or in a caution, and so not among its properties.
_DETAILED_KEYS = {
    *(*PROVENANCE, *STANDING, *LINK_KEYS, "id", "origin", "basis", "basis_note", "refs"),
    *("check", "check_until", "expires", "tier", "files", "format", "guard"),
}
_SESSION_KEYS = ("changed", "visited", "captured", "described", "origin_revision")
_MAX_LISTED = 30
_KEYWORD_CHARS = 20_000
_ADDRESS = re.compile(r"https?://\S+|\]\([^()\s]*\)")


def detailed_keys(memory: Memory, page: Page) -> set[str]:
    if memory.scopes.place(page.path).scope is None:
        return set()
    return _DETAILED_KEYS | set(_SESSION_KEYS if page.type == "session" else ["origin_revision"])


def details_document(memory: Memory, page: Page, rank: int, parts: Mapping[str, float]) -> Document:
    # In a vault, `host` or `model` means something else, and is shown as a property.
    own = page.fields if memory.scopes.place(page.path).scope else Fields()
    said = own.text
    now = memory.now()
    use = uses(memory, [page])[page.path]
    recalled = [counted(use.count, "time"), text.ago(use.last, now)] if use.count else []
    changed = f"changed {text.ago(page.updated, now)}" if page.updated > page.created + 60 else ""
    writer = " ".join(
        filter(None, (text.ago(page.created, now), said("agent") and f"by {said('agent')}"))
    )
    where = (said("remote") or said("folder"), said("branch"), said("commit")[:7], said("host"))
    session = said("session") and f"session {said('session')[:8]}"
    rows = [
        ("Ranked", _ranking(rank, parts)),
        ("Written", _each([writer, said("model"), session, changed])),
        ("From", _each([*where, said("origin")], MUTED)),
        ("Basis", _each([said("basis"), said("basis_note"), said("refs")])),
        ("Check", _each([said("check"), _when(own, "check_until", now, "until ")])),
        ("Expires", _each([_when(own, "expires", now), said("tier") and f"{said('tier')} term"])),
        ("Files", _each(own.each("files"))),
        *(
            (key.replace("_", " ").capitalize(), _each(map(local_time, own.each(key)), MUTED))
            for key in _SESSION_KEYS
            if key in detailed_keys(memory, page)
        ),
        *_relations(memory, page),
        ("Backlinks", _links(memory, reader.backlinks(memory, page))),
        ("Similar", _links(memory, [near.entry.path for near in _similar(memory, page)])),
        ("Keywords", _each(keywords_in(memory, page.title, _prose(page), 6))),
        ("Recalled", _each(recalled)),
        ("Marked", _each([key for key in STANDING if said(key)])),
        ("Id", _each([said("id")], MUTED)),
    ]
    return lambda width: text.labelled(rows, width)


def _prose(page: Page) -> str:
    """Return a page's text without URLs, whose parts are rare words that tell nothing."""
    return _ADDRESS.sub(" ", page.body[:_KEYWORD_CHARS])


def _similar(memory: Memory, page: Page) -> list[Similar]:
    """Pages like this one; by keywords while the model is still loading."""
    ready = memory if memory.encoder(wait=False) else memory.acting(keyword_only=True)
    try:
        return similar(ready, page.path, 3) if page.text else []
    except NotFound:  # It has just been moved.
        return []


def _each(values: Iterable[str], style: str = "") -> Content:
    return joined(plain(value, style) for value in values)


def _when(fields: Fields, key: str, now: float, lead: str = "") -> str:
    moment = fields.time(key, end_of_day=True)
    if moment is None:
        return fields.text(key)
    return f"{lead}{moment.date()} ({text.ago(moment.timestamp(), now)})"


def _ranking(rank: int, parts: Mapping[str, float]) -> Content:
    if not parts:
        return BLANK
    shares = (plain(f"{name} {part:+.2f}", MUTED) for name, part in parts.items())
    return joined([plain(f"#{rank}, score {sum(parts.values()):.2f}"), *shares])


def _relations(memory: Memory, page: Page) -> list[tuple[str, Content]]:
    resolve = reader.resolver(memory).resolve
    written = memory.lookup.link_targets([page.path]).get(page.path, [])
    return [
        (
            key.replace("_", " ").capitalize(),
            _links(
                memory, [p for t, w, k in written if k == key and (p := resolve(page.path, t, w))]
            ),
        )
        for key in LINK_KEYS
    ]


def _links(memory: Memory, paths: list[str]) -> Content:
    titles = {entry.path: entry.title for entry in memory.lookup.entries(paths[:_MAX_LISTED])}
    unlisted = len(paths) - _MAX_LISTED
    more = plain(f"and {unlisted:,} more" if unlisted > 0 else "", MUTED)
    return joined([*(text.page_link(titles[path], path) for path in paths if path in titles), more])
