"""Keeps a page's private sections from all but its owner, and through others' edits."""

from dataclasses import replace

from lorewell_indexer.storage.draft import Draft
from lorewell_indexer.wiki.page import Page, parse_page
from lorewell_indexer.wiki.paths import is_page
from lorewell_indexer.wiki.private import (
    PRIVATE_MARK,
    has_private,
    private_sections,
    without_private,
)


def without_sections(page: Page) -> Page:
    """The page less its private sections. It keeps its revision, so that it can still be edited."""
    if (text := without_private(page.text)) == page.text:
        return page
    public = parse_page(page.path, text.encode(), page.modified)
    return replace(public, revision=page.revision, dialect=page.dialect)


def restore(draft: Draft, only: str = "") -> None:
    """Put back the private sections that an agent's edit dropped, as it never saw them.

    Doing so again changes nothing."""
    if draft.note.kind != "agent" or draft.note.undoes:
        return
    origins = {new: old for old, new in draft.note.moves.items()}
    for path in [only] if only else list(draft.after):
        before = draft.before.get(origins.get(path, path))
        after = draft.after.get(path)
        if not (before and after and before != after and is_page(path)):
            continue
        if has_private(before):
            draft.write(path, with_sections_of(before.decode(errors="replace"), draft.text(path)))


def with_sections_of(old: str, text: str) -> str:
    """Put the old text's private sections in the new: at their marks, or else at the end."""
    own = private_sections(old)
    if len(private_sections(text)) >= len(own):  # They are the same, with their links mended.
        return text
    for section in [each for each in own if each not in text]:
        # One that lacks a tag ran to an end of the page, and must not take more with it now.
        section = section if section.startswith("<") else f"<private>{section}"
        section = section if section.endswith(">") else f"{section.rstrip()}</private>"
        if PRIVATE_MARK in text:
            text = text.replace(PRIVATE_MARK, section, 1)
        else:
            text = f"{text.rstrip()}\n\n{section}\n"
    return text
