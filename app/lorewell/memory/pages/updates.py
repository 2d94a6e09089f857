"""Changes a page that exists. Only what was asked for changes."""

import contextlib
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace

from lorewell.memory.core import authorship, private_sections
from lorewell.memory.core.memory import Memory
from lorewell.memory.core.scopes import Place, is_scope_file
from lorewell.memory.pages.bodies import Content, without_header, without_heading
from lorewell.memory.pages.file_patterns import from_checkout
from lorewell.memory.pages.headers import clean_fields
from lorewell.memory.search import refs
from lorewell.memory.text.times import stamp_of
from lorewell_indexer.errors import Conflict, Invalid
from lorewell_indexer.storage.draft import Draft, Outcome
from lorewell_indexer.wiki import edits
from lorewell_indexer.wiki.date_forms import in_form_of
from lorewell_indexer.wiki.fields import Value
from lorewell_indexer.wiki.header import BrokenHeader, read_header
from lorewell_indexer.wiki.mounts import is_mounted
from lorewell_indexer.wiki.page import MAX_PAGE_BYTES, Page, revision_of
from lorewell_indexer.wiki.paths import fold

_MARK = re.compile(rb"\[REDACTED:[a-z-]+\]|\bREDACTED-[a-z]")  # A tag can hold no brackets.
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
    remarks: list[str] = field(default_factory=list)  # on input that may not do what was meant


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
    with memory.change(reason=reason) as draft:
        path = refs.resolve(memory, ref)
        if body is not None and memory.caller.kind == "agent" and not (revision or overwrite):
            raise RevisionNeeded
        old = checked_page(draft, path, revision)
        place = memory.scopes.place(path)
        memory = memory.writing_to(place.scope)
        content = Content(body or "", dict(fields or {}))
        if section:
            content.body = without_heading(content.body, section)
        elif body and old.body != old.text and not is_scope_file(path):
            # A scope file's header holds settings, which no body may change.
            content = without_header(memory, body, content.fields, old.fields)
        content = cleaned(memory, content, place, old.text if memory.audience.is_owner else "")
        body = None if body is None else content.body
        changes = content.fields
        append = clean_body(memory, append)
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
        return replace(_saved(draft, old, text), remarks=content.remarks)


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
    """Set header keys for Lorewell's own bookkeeping. The values are trusted, and not checked."""
    with naming(path):
        draft.write(path, edits.set_fields(draft.text(path), fields))


def checked_page(draft: Draft, path: str, revision: str = "") -> Page:
    page = draft.page(path)
    if revision and revision.strip().lower() != page.revision:
        raise Stale(path, page.revision)
    return page


def cleaned(memory: Memory, content: Content, place: Place, replaces: str = "") -> Content:
    """The content, checked and redacted, with `files` made relative to the checkout."""
    fields = clean_fields(memory, content.fields, place.is_filed)
    remarks = content.remarks
    if place.scope and isinstance(files := fields.get("files"), list) and files:
        fields["files"], unmatched = from_checkout(memory, place.scope, files)
        remarks = [*remarks, *unmatched]
    return Content(clean_body(memory, content.body, replaces), fields, remarks)


def clean_body(memory: Memory, body: str, replaces: str = "") -> str:
    if len(body) > MAX_PAGE_BYTES:
        raise Invalid(f"A page can hold {MAX_PAGE_BYTES // 10**6} MB at most. Split it.")
    return memory.redactor(body, replaces)


def refreshed(memory: Memory, text: str) -> str:
    """The text with `updated` set to now, in the form that it has, if the page has that key."""
    old = read_header(text).fields().get("updated")
    if not isinstance(old, str):
        return text
    now = in_form_of(old.strip(), memory.now()) if old else stamp_of(memory.now())
    # What is no date, such as a template's placeholder, stays.
    return edits.set_fields(text, {"updated": now}) if now else text


def receipt(draft: Draft, path: str) -> Receipt:
    # These change the revision.
    private_sections.restore(draft, path)
    authorship.record(draft, path)
    page = draft.page(path)
    before = draft.before.get(path)
    changed = before is None or revision_of(before) != page.revision
    marks, old_marks = (len(_MARK.findall(data or b"")) for data in (draft.read(path), before))
    redactions = max(0, marks - old_marks)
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
    new = draft.page(old.path)
    is_reworded = authorship.digest(new, new.body) != authorship.digest(old, old.body)
    if draft.note.kind == "person" and is_reworded and not is_mounted(old.path):
        authorship.confirm(draft, old.path)
    draft.describe(f"Edit {old.path}")
    return receipt(draft, old.path)


def retag(memory: Memory, pages: Sequence[str], add: Sequence[str], remove: Sequence[str]) -> bool:
    """Add and remove tags, and say whether any changed. Other tags keep their order."""
    unwanted = {fold(tag) for tag in remove}
    added = clean_fields(memory, {"tags": list(add)})["tags"] or []
    with memory.change(f"Retag {_named(pages)}") as draft:
        for path in (refs.resolve(memory, ref) for ref in pages):
            fields = draft.page(path).fields
            tags = [tag for tag in fields.tags if fold(tag) not in unwanted]
            tags += [tag for tag in added if fold(tag) not in map(fold, tags)]
            if tags != fields.tags:
                key = "tag" if "tag" in fields and not fields.each("tags") else "tags"
                set_header(draft, path, {key: tags or None})
        return bool(draft.changes())


def pin(memory: Memory, pages: Sequence[str], pinned: bool) -> None:
    with memory.change(f"{'Pin' if pinned else 'Unpin'} {_named(pages)}") as draft:
        for path in (refs.resolve(memory, ref) for ref in pages):
            if draft.page(path).pinned != pinned:
                edit(memory, path, fields={"pinned": "true" if pinned else None})


def _named(pages: Sequence[str]) -> str:
    return pages[0] if len(pages) == 1 else f"{len(pages)} pages"
