"""Makes a page of a file in a checkout: other tools' headers are understood, and none is obeyed.

This is done once, on the way into the index, so nothing that reads the index has to know.
"""

import re
import time
from dataclasses import replace
from typing import Literal

from lorewell.memory.core.authorship import APPROVED, UNCONFIRMED, is_rule
from lorewell.memory.core.team_pages import other_tools
from lorewell.memory.core.team_pages.files import MAX_PAGE_BYTES
from lorewell_indexer.wiki.fields import Fields
from lorewell_indexer.wiki.mounts import is_mounted, within_mount
from lorewell_indexer.wiki.page import Entry, Page, parse_page, revision_of, unreadable

# `own`: the user put this very text there. `approved`: and an agent is to follow it.
Trust = Literal["", "own", "approved"]
# What ties a page to one machine or one session, or is a wiki's own bookkeeping.
LOCAL_KEYS = (
    *("session", "model", "host", "folder", "remote", "branch", "commit", "captured", "changed"),
    "visited",
    *("learned", "provisional", "dropped", "source", "seen", APPROVED, UNCONFIRMED),
    *("origin", "origin_revision", "sync", "tier", "kept_until", "format"),
)
CLAIMS = ("pinned", "guard", "priority")  # They count only on a trusted page.
TRUSTED_ORIGINS = ("team:own", "team:approved")
CONFLICTED = "it has the markers of a merge conflict; resolve it"
_LOCAL_TYPES = ("session", "handoff", "message", "proposal")
_MAX_ITEMS = 20
_MAX_ITEM_CHARS = 200
_MAX_CHOICES = 8
_CONFLICT_START = re.compile(r"^\ufeff?<{7}(?: |\r?$)", re.MULTILINE)
_CONFLICT_END = re.compile(r"^>{7}(?: |\r?$)", re.MULTILINE)


def team_page(path: str, data: bytes, modified: float = 0, trust: Trust = "") -> Page:
    if len(data) > MAX_PAGE_BYTES:
        return unreadable(path, f"it is over {MAX_PAGE_BYTES // 1000} KB; split it", "", modified)
    page = parse_page(path, data, modified)
    if _CONFLICT_START.search(page.text) and _CONFLICT_END.search(page.text):
        return unreadable(path, CONFLICTED, revision_of(data), modified)
    page = other_tools.with_quotes(page)
    fields = other_tools.translated(page, within_mount(path))
    title = page.title.removesuffix(".mdc")
    return replace(page, title=title, fields=_limited(fields, trust))


def is_trusted(entry: Entry) -> bool:
    return entry.fields.text("origin") in TRUSTED_ORIGINS


def is_untrusted(entry: Entry) -> bool:
    """Whether it is a page in a checkout whose text the user has neither written nor approved."""
    return is_mounted(entry.path) and not is_trusted(entry)


def is_waiting(entry: Entry) -> bool:
    """Whether it is a rule, or asks for a pin or a guard, and is a note until it is approved."""
    return is_mounted(entry.path) and entry.fields.text("origin") == "team:waiting"


def _limited(fields: Fields, trust: Trust) -> Fields:
    asks = is_rule(fields) or fields.flag("pinned")
    for key in (*LOCAL_KEYS, "alwaysapply", *(() if trust else CLAIMS)):
        fields.pop(key, None)
    if fields.word("basis") == "human" and not trust:
        del fields["basis"]
    if fields.word("type") in _LOCAL_TYPES:
        del fields["type"]
    if fields.word("id").startswith("learned-"):
        del fields["id"]
    for key in ("created", "updated", "date"):
        if not (moment := fields.time(key)) or moment.timestamp() > time.time() + 86_400:
            fields.pop(key, None)
    if "files" in fields and not trust:
        fields["files"] = [glob for glob in fields.each("files") if _is_usable(glob)]
    for key in ("files", "commands"):
        if key in fields and not trust:
            fields[key] = [i for i in fields.each(key) if len(i) <= _MAX_ITEM_CHARS][:_MAX_ITEMS]
    # A page with an `origin` is never taken for the user's rule, unless it is approved.
    fields["origin"] = f"team:{trust}" if trust else "team:waiting" if asks else "team"
    if trust == "approved":
        fields[APPROVED] = "true"
    return fields


def _is_usable(glob: str) -> bool:
    """Whether it stays in the checkout, and has too few braces to make matching slow."""
    is_simple = glob.count("{") < 2 or glob.count(",") <= _MAX_CHOICES
    return is_simple and not glob.startswith(("/", "~")) and ".." not in glob.split("/")
