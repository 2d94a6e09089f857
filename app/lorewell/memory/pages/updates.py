"""Changes a page that exists. Only what was asked for changes."""

import contextlib
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field

from lorewell.memory.core.memory import Memory
from lorewell.memory.pages.headers import clean_fields
from lorewell.memory.search import refs
from lorewell.memory.text.redaction import MARK
from lorewell.memory.text.times import stamp_of
from lorewell_indexer.errors import Conflict, Invalid
from lorewell_indexer.wiki import edits
from lorewell_indexer.wiki.draft import Draft, Outcome
from lorewell_indexer.wiki.fields import Value
from lorewell_indexer.wiki.header import BrokenHeader, read_header
from lorewell_indexer.wiki.page import MAX_PAGE_BYTES, Page, revision_of

_CONTENT_KEYS = frozenset(("title", "description"))


@dataclass(frozen=True)
class Receipt:
    id: str
    path: str
    title: str
    revision: str
    changed: bool = True
    redactions: int = 0
    outcome: Outcome = field(default_factory=Outcome)


class Stale(Conflict):
    """The page has changed since the caller read it."""

    def __init__(self, path: str, current: str) -> None:
        super().__init__(
            f"{path} has changed: its revision is now {current}. Read it again, then retry."
        )
        self.current = current


class RevisionNeeded(Invalid):
    def __init__(self) -> None:
        super().__init__("Replacing a body needs the revision that you read. Give it, or append.")


def edit(
    memory: Memory,
    ref: str,
    *,
    fields: Mapping[str, Value | None] | None = None,
    body: str | None = None,
    append: str = "",
    section: str = "",
    revision: str = "",
    overwrite: bool = False,
    reason: str = "",
) -> Receipt:
    """Change a page's header or body. A field of None is removed.

    With `section`, `body` replaces what is under that heading. An agent that replaces text gives
    the revision that it read, unless it means to `overwrite` whatever is there.
    """
    if section and body is None:
        raise Invalid("Give the section's new text as the body.")
    body, append = None if body is None else clean_body(memory, body), clean_body(memory, append)
    with memory.change(reason=reason) as draft:
        path = refs.resolve(memory, ref)
        if body is not None and memory.caller.kind == "agent" and not (revision or overwrite):
            raise RevisionNeeded
        old = checked_page(draft, path, revision)
        changes = clean_fields(memory, fields or {}, memory.scopes.place(path).is_filed)
        with naming(path):
            read_header(old.text)
            text = old.text
            if body is not None:
                text = (
                    edits.replace_section(text, section, body)
                    if section
                    else edits.replace_body(text, body)
                )
            text = edits.append(text, append)
            is_content = text != old.text or any(
                old.fields.get(key) != changes[key] for key in _CONTENT_KEYS & changes.keys()
            )
            text = edits.set_fields(refreshed(memory, text) if is_content else text, changes)
        return _saved(draft, old, text)


def save_text(memory: Memory, ref: str, text: str, revision: str) -> Receipt:
    """Replace the whole file with what a person typed in an editor, exactly."""
    with memory.change() as draft:
        old = checked_page(draft, refs.resolve(memory, ref), revision)
        with contextlib.suppress(Invalid):  # They may be saving a header that is still broken.
            fields = read_header(text).fields()
            if text != old.text and fields.get("updated") == old.fields.get("updated"):
                text = refreshed(memory, text)
        return _saved(draft, old, text)


def set_header(draft: Draft, path: str, fields: Mapping[str, Value | None]) -> None:
    """For operations that keep a page's books. The values are trusted."""
    with naming(path):
        draft.write(path, edits.set_fields(draft.text(path), fields))


def checked_page(draft: Draft, path: str, revision: str = "") -> Page:
    page = draft.page(path)
    if revision and revision.strip().lower() != page.revision:
        raise Stale(path, page.revision)
    return page


def clean_body(memory: Memory, body: str) -> str:
    if len(body) > MAX_PAGE_BYTES:
        raise Invalid(f"A page can hold {MAX_PAGE_BYTES // 10**6} MB at most. Split it.")
    return memory.redact(body)


def refreshed(memory: Memory, text: str) -> str:
    """With `updated` set to now, if the page has that key, and as a date if it holds one."""
    old = read_header(text).fields().get("updated")
    if not isinstance(old, str) or "{" in old or "<%" in old:  # A template's placeholder stays.
        return text
    now = stamp_of(memory.now())
    return edits.set_fields(text, {"updated": now[:10] if old and ":" not in old else now})


def receipt(draft: Draft, path: str) -> Receipt:
    page, before = draft.page(path), draft.before.get(path)
    changed = before is None or revision_of(before) != page.revision
    redactions = max(0, page.text.count(MARK) - (before or b"").count(MARK.encode()))
    page_id = page.fields.text("id")
    return Receipt(page_id, path, page.title, page.revision, changed, redactions, draft.outcome)


@contextlib.contextmanager
def naming(path: str) -> Iterator[None]:
    try:
        yield
    except BrokenHeader as error:
        raise Invalid(f"{path} was not changed: {error}. Correct that line first.") from None


def _saved(draft: Draft, old: Page, text: str) -> Receipt:
    draft.write(old.path, text)
    draft.describe(f"Edit {old.path}")
    return receipt(draft, old.path)
