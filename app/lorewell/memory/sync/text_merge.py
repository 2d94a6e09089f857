"""Merges two versions of a page: by lines, and by header keys where the lines collide."""

import contextlib
import difflib
import re

from lorewell.memory.core import authorship
from lorewell.memory.sync.trees import fields_of
from lorewell_indexer.errors import Invalid
from lorewell_indexer.wiki import edits
from lorewell_indexer.wiki.fields import LIST_KEYS, Fields, Value
from lorewell_indexer.wiki.header import read_header
from lorewell_indexer.wiki.page import decode, parse_page
from lorewell_indexer.wiki_history.git import Git
from lorewell_indexer.wiki_history.merging import merge_bytes

# Stamps, not content: either side's value will do, and the remote's is the one others have seen.
_STAMPS = frozenset(
    ("id", "created", "agent", "session", "model", "host", "folder", "remote", "branch")
) | {"commit", "confirmed", "origin", authorship.UNCONFIRMED}
_LATEST_WINS = frozenset(("updated", "modified", "expires", "check_until"))
_TIERS = ("short", "mid", "long", "")
_LINE = re.compile(r"[^\n]*\n")
# Comparing lines is quadratic at worst. Past this, git's verdict stands.
_MAX_COMPARED_LINES = 2000

Edit = tuple[int, int, tuple[str, ...]]


class _Collision(Invalid):
    """Both sides changed one thing, each in its own way."""


def merge_page(git: Git, base: bytes, ours: bytes, theirs: bytes, lenient: bool) -> bytes | None:
    """Merge two versions of a page against their base. None for a true conflict.

    If `lenient`, the remote wins any header key that both set.
    """
    merged = merge_bytes(git, base, ours, theirs)
    # Lines that merge cleanly can still break a header, as when both sides add one key.
    if merged is not None and (fields_of(merged) or not (fields_of(ours) and fields_of(theirs))):
        return _with_author(merged, base, ours, theirs)
    with contextlib.suppress(Invalid):
        text = _merged(git, decode(base), decode(ours), decode(theirs), lenient)
        return _with_author(text.encode(), base, ours, theirs)
    return None


def _with_author(merged: bytes, base: bytes, *sides: bytes) -> bytes:
    """Mark a merged page as unconfirmed if an agent brought some of its words.

    Words that no person has seen together count as the agent's.
    """
    if authorship.UNCONFIRMED.encode() not in b"".join(sides):
        return merged
    page, old, *others = (parse_page("page.md", data) for data in (merged, base, *sides))
    words, old_words = (authorship.digest(each, each.body) for each in (page, old))
    same = [side for side in others if authorship.digest(side, side.body) == words]
    if same and words == old_words:
        return merged
    if not any(authorship.is_unconfirmed(side, side.body) for side in same or others):
        return merged
    with contextlib.suppress(Invalid):
        return authorship.marked(page, "sync").encode()
    return merged


def join_pages(ours: bytes, theirs: bytes, is_scope: bool) -> bytes | None:
    """Join two pages that share no ancestor. None if they say different things."""
    if ours == theirs:
        return theirs
    with contextlib.suppress(Invalid):
        mine = decode(ours)
        text = decode(theirs)
        my_body = _body(mine).strip()
        their_body = _body(text).strip()
        if my_body != their_body and not is_scope:
            return None
        my_fields = read_header(mine).fields()
        their_fields = read_header(text).fields()
        for key, value in my_fields.items():
            if key not in their_fields and _is_nested(mine, key):
                return None
            if value != their_fields.get(key):
                settled = _settled(key, Fields(), my_fields, their_fields, is_scope)
                text = edits.set_fields(text, {key: settled})
        if f"\n{my_body}\n" not in f"\n{their_body}\n":
            text = edits.append(text, f"\n{my_body}" if their_body else my_body)
        return text.encode()
    return None


def _merged(git: Git, base: str, ours: str, theirs: str, lenient: bool) -> str:
    # Line ends and a BOM are each a change like any other.
    crlf = "\r\n" in (ours if ("\r\n" in base) == ("\r\n" in theirs) else theirs)
    bom = (ours if (base[:1] == "\ufeff") == (theirs[:1] == "\ufeff") else theirs)[:1] == "\ufeff"
    base, ours, theirs = map(_plain, (base, ours, theirs))
    old, mine, yours = (read_header(text).fields() for text in (base, ours, theirs))
    wanted: dict[str, Value | None] = {}
    for key in dict.fromkeys([*yours, *mine, *old]):
        if old.get(key) in (mine.get(key), yours.get(key)):
            wanted[key] = yours.get(key) if mine.get(key) == old.get(key) else mine.get(key)
            continue
        wanted[key] = value = _settled(key, old, mine, yours, lenient)
        # The key is left to the remote's side alone, so that its lines no longer collide.
        common = {key: value if key in old and key in mine and key in yours else None}
        base = edits.set_fields(base, common)
        ours = edits.set_fields(ours, common)
        theirs = edits.set_fields(theirs, {key: value})
    by_git = merge_bytes(git, base.encode(), ours.encode(), theirs.encode())
    text = _merged_lines(base, ours, theirs) if by_git is None else by_git.decode()
    if read_header(text).fields() != {k: v for k, v in wanted.items() if v is not None}:
        raise _Collision
    return ("\ufeff" if bom else "") + (text.replace("\n", "\r\n") if crlf else text)


def _settled(key: str, old: Fields, mine: Fields, yours: Fields, lenient: bool) -> Value | None:
    """The value of a key that both sides changed."""
    if mine.get(key) == yours.get(key):
        return yours.get(key)
    if key in LIST_KEYS or all(isinstance(side.get(key), list) for side in (mine, yours)):
        dropped = set(old.each(key)) - (set(mine.each(key)) & set(yours.each(key)))
        items = dict.fromkeys([*yours.each(key), *mine.each(key)])
        return [item for item in items if item not in dropped] or None
    if key == "tier" and {mine.word(key), yours.word(key)} <= set(_TIERS):
        return max(yours, mine, key=lambda side: _TIERS.index(side.word(key))).get(key)
    if key not in mine or key not in yours:
        never_expires = key == "expires" and key in old
        return None if never_expires else yours.get(key, mine.get(key))
    if key in _LATEST_WINS:
        my_time = mine.time(key)
        their_time = yours.time(key)
        return (mine if my_time and their_time and my_time > their_time else yours)[key]
    if key == "format":
        return max(yours, mine, key=lambda side: side.number(key, 0))[key]
    if key in _STAMPS or lenient:
        return yours[key]
    raise _Collision


def _merged_lines(base: str, ours: str, theirs: str) -> str:
    """Merge three texts by lines.

    Unlike git, this takes changes to neighbouring lines, and additions at one place.
    """
    lines = _LINE.findall(base)
    changes = dict.fromkeys([*_edits(lines, theirs), *_edits(lines, ours)])
    merged: list[str] = []
    done = 0
    for start, end, new in sorted(changes, key=lambda edit: edit[:2]):
        if start < done:
            raise _Collision
        merged += [*lines[done:start], *new]
        done = end
    return "".join(merged + lines[done:])


def _edits(old: list[str], text: str) -> list[Edit]:
    new = _LINE.findall(text)
    start = _common_length(old, new)
    tail = _common_length(old[start:][::-1], new[start:][::-1])
    old = old[start : len(old) - tail]
    new = new[start : len(new) - tail]
    if min(len(old), len(new)) > _MAX_COMPARED_LINES:
        raise _Collision
    return [
        (start + i, start + j, tuple(new[k:m]))
        for kind, i, j, k, m in difflib.SequenceMatcher(None, old, new).get_opcodes()
        if kind != "equal"
    ]


def _common_length(one: list[str], other: list[str]) -> int:
    pairs = enumerate(zip(one, other, strict=False))
    return next((n for n, (a, b) in pairs if a != b), min(len(one), len(other)))


def _plain(text: str) -> str:
    text = text.removeprefix("\ufeff").replace("\r\n", "\n")
    return text if text.endswith("\n") or not text else text + "\n"


def _body(text: str) -> str:
    return _plain(text[read_header(text).body_start :])


def _is_nested(text: str, key: str) -> bool:
    pair = read_header(text).find(key)
    return pair is not None and pair[1].style == "{"
