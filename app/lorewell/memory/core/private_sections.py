"""Keeps a page's private sections from all but its owner, and through others' edits."""

from dataclasses import replace

from lorewell_indexer.wiki.draft import Draft
from lorewell_indexer.wiki.page import Page, parse_page
from lorewell_indexer.wiki.paths import is_page
from lorewell_indexer.wiki.private import PRIVATE_MARK, private_sections, without_private


def without_sections(page: Page) -> Page:
    """It keeps its revision, so that an edit can be made against it."""
    if (text := without_private(page.text)) == page.text:
        return page
    public = parse_page(page.path, text.encode(), page.modified)
    return replace(public, revision=page.revision, dialect=page.dialect)


def restore(draft: Draft, only: str = "") -> None:
    """An agent never saw them, so its edit cannot remove them. Doing so again changes nothing.

    Each goes back where the edit kept its mark, and otherwise to the end of the page.
    """
    if draft.note.kind != "agent" or draft.note.undoes:
        return
    origins = {new: old for old, new in draft.note.moves.items()}
    for path in [only] if only else list(draft.after):
        before, after = draft.before.get(origins.get(path, path)), draft.after.get(path)
        if not (before and after and before != after and is_page(path)):
            continue
        own = private_sections(before.decode(errors="replace"))
        text = draft.text(path) if own else ""
        # Where as many are left, they are the same, with their links mended.
        if len(private_sections(text)) < len(own):
            draft.write(path, _with_sections(text, [each for each in own if each not in text]))


def _with_sections(text: str, sections: list[str]) -> str:
    for section in sections:
        # One that lacks a tag ran to an end of the page, and must not take more with it now.
        section = section if section.startswith("<") else f"<private>{section}"
        section = section if section.endswith(">") else f"{section.rstrip()}</private>"
        if PRIVATE_MARK in text:
            text = text.replace(PRIVATE_MARK, section, 1)
        else:
            text = f"{text.rstrip()}\n\n{section}\n"
    return text
