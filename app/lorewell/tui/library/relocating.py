"""Moves, renames, retags, pins, archives, merges and deletes pages.

Each function returns where the pages went, or None if the user thought better of it.
"""

from collections.abc import Iterator, Sequence
from itertools import groupby
from pathlib import PurePosixPath
from typing import TYPE_CHECKING

from textual.content import Content

from lorewell.memory.core.memory import Memory
from lorewell.memory.core.page_types import type_folder
from lorewell.memory.core.scopes import ARCHIVE, is_scope_file
from lorewell.memory.pages import folders, merges, page_moves, removal, updates
from lorewell.memory.pages.placement import ScopeChoice
from lorewell.memory.search import reader
from lorewell.memory.text.plurals import counted
from lorewell.tui.dialogs.base import Ask
from lorewell.tui.dialogs.form import Field, Form, Values
from lorewell.tui.dialogs.picker import Choice, Picker
from lorewell.tui.text import BAD, BLANK, GOOD, HEADING, MUTED, block, hanging, plain, wrapped
from lorewell.tui.widgets.reader import Document
from lorewell_indexer.errors import Invalid
from lorewell_indexer.wiki.fields import Fields
from lorewell_indexer.wiki.mounts import is_mounted
from lorewell_indexer.wiki.page import Entry
from lorewell_indexer.wiki.paths import is_under, parent, stem

if TYPE_CHECKING:
    from lorewell.tui.app import LorewellApp

Moves = dict[str, str] | None
Destination = tuple[str, bool]  # a folder, and whether it is a scope's


async def move(app: "LorewellApp", pages: Sequence[Entry]) -> Moves:
    def new_folder(typed: str) -> Choice[Destination]:
        return Choice(f"{typed.strip('/')}/", (typed.strip("/"), False), "new folder")

    choices = await app.jobs.run(_destinations)
    chosen = await app.push_screen_wait(Picker(f"Move {_named(pages)} to", choices, new_folder))
    if chosen is None:
        return None
    plan = await app.jobs.run(lambda memory: _move(memory, pages, chosen, dry_run=True))
    if not plan.moves:
        app.tell("Already there, so nothing was moved.")
        return None
    if not await app.push_screen_wait(Ask(f"Move {_named(pages)}", planned(plan), {"yes": "Move"})):
        return None

    def carry_out(memory: Memory) -> str:
        done = _move(memory, pages, chosen)
        where = chosen[0] or ("this project" if chosen[1] else "the top")
        return f"Moved {_named(pages)} to {where}{relinked(done)}"

    await app.change(carry_out)
    return plan.moves


async def rename(app: "LorewellApp", pages: Sequence[Entry]) -> Moves:
    page = pages[0]
    moves = {}

    async def submit(values: Values) -> None:
        name = values["name"]
        title = values["title"]
        if not name:
            raise Invalid("A file needs a name.")
        suffix = PurePosixPath(page.path).suffix
        target = f"{parent(page.path)}/{name.removesuffix(suffix) + suffix}".lstrip("/")
        plan = await app.jobs.run(lambda m: page_moves.move(m, [page.path], target, dry_run=True))
        question = Ask("Rename", planned(plan), {"yes": "Rename"})
        if plan.rewrites and not await app.push_screen_wait(question):
            return

        def carry_out(memory: Memory) -> str:
            with memory.change(f"Rename {page.path} to {target}"):
                if title != plain(page.title).plain:
                    updates.edit(memory, page.path, fields={"title": title or None})
                done = page_moves.move(memory, [page.path], target)
            return f"Renamed to {target}{relinked(done)}"

        await app.change(carry_out)
        moves.update(plan.moves)

    _refuse_scope_files(pages)
    fields = [Field("name", "File name", stem(page.path)), Field("title", "Title", page.title)]
    return moves if await app.push_screen_wait(Form("Rename", fields, submit, "Rename")) else None


async def retag(app: "LorewellApp", pages: Sequence[Entry]) -> Moves:
    pages = await _as_they_are(app, pages)
    shared = [tag for tag in pages[0].fields.tags if all(tag in page.fields.tags for page in pages)]

    async def submit(values: Values) -> None:
        wanted = Fields(tags=values["tags"]).tags

        def carry_out(memory: Memory) -> str:
            unwanted = [tag for tag in shared if tag not in wanted]
            if updates.retag(memory, _paths(pages), wanted, unwanted):
                return f"Retagged {_named(pages)}"
            return "The tags are as they were."

        await app.change(carry_out)

    field = Field("tags", "Tags" if len(pages) == 1 else "Shared tags", ", ".join(shared), "a, b")
    return (
        {}
        if await app.push_screen_wait(Form(f"Tags of {_named(pages)}", [field], submit))
        else None
    )


async def pin(app: "LorewellApp", pages: Sequence[Entry]) -> Moves:
    pinned = not all(page.pinned for page in await _as_they_are(app, pages))

    def carry_out(memory: Memory) -> str:
        updates.pin(memory, _paths(pages), pinned)
        return f"{'Pinned' if pinned else 'Unpinned'} {_named(pages)}"

    await app.change(carry_out)
    return {}


async def archive(app: "LorewellApp", pages: Sequence[Entry]) -> Moves:
    restores = all(is_under(page.path, ARCHIVE) for page in pages)

    def carry_out(memory: Memory) -> str:
        plan = (removal.restore if restores else removal.archive)(memory, _paths(pages))
        return f"{'Restored' if restores else 'Archived'} {_named(pages)}{relinked(plan)}"

    await app.change(carry_out)
    return {}


async def merge(app: "LorewellApp", pages: Sequence[Entry]) -> Moves:
    if len(pages) < 2:
        raise Invalid(f"Select two or more pages with {app.preferences.key('select')}, then merge.")
    choices = [Choice(page.title, page, page.path) for page in pages]
    kept = await app.push_screen_wait(Picker("Which page takes in the others?", choices))
    if kept is None:
        return None
    others = [page for page in pages if page is not kept]

    def carry_out(memory: Memory) -> str:
        merges.merge(memory, _paths([kept, *others]))
        return f"Merged {_named(others)} into {_named([kept])}"

    await app.change(carry_out)
    return {page.path: kept.path for page in others}


async def delete(app: "LorewellApp", pages: Sequence[Entry]) -> Moves:
    paths = _paths(pages)
    sources = await app.jobs.run(lambda m: {p for e in pages for p in reader.backlinks(m, e)})
    lines = [*paths, "", "History keeps the text, so this can be undone."]
    if broken := sorted(sources - set(paths)):
        lines += ["", "Links in these pages will lead nowhere:", *broken]
    question = Ask(f"Delete {_named(pages)}", "\n".join(lines), {"yes": "Delete"})
    if not await app.push_screen_wait(question):
        return None

    def carry_out(memory: Memory) -> str:
        kept = sum(map(bool, removal.delete(memory, paths).values()))
        aside = f"; {counted(kept, 'session page')} went to the archive" if kept else ""
        return f"Deleted {_named(pages)}{aside}"

    await app.change(carry_out)
    return {}


def _destinations(memory: Memory) -> list[Choice[Destination]]:
    scopes = memory.scopes
    places = {f: p for f, p in scopes.folders.items() if memory.may_see(p)}
    homes = [(s.folder, s.label) for s in scopes.by_folder.values() if memory.can_see(s.file)]
    if scopes.shared is None:
        homes.append(("global", "global"))
    others = {f for f, p in places.items() if not (p.archived or p.special or p.is_team)}
    others = (others | set(folders.visible(memory))) - scopes.by_folder.keys()
    team = [memory.team.folder] if memory.team and memory.team.layout.folder else []
    if memory.team and memory.project is None:
        team.append("")  # The project is made by its first page.
    return [
        *(Choice("team" if f else "this project", (f, True), "scope") for f in team),
        *(Choice(folder, (folder, True), "scope") for folder, _ in homes),
        *(Choice(f"{folder}/", (folder, False), "folder") for folder in sorted(others)),
    ]


def _move(
    memory: Memory, pages: Sequence[Entry], to: Destination, dry_run: bool = False
) -> page_moves.Plan:
    _refuse_scope_files(pages)
    folder, is_scope = to
    scope = memory.scopes.by_folder.get(folder)
    if not is_scope:
        return page_moves.move(memory, _paths(pages), f"{folder or '.'}/", dry_run=dry_run)
    if is_mounted(folder) or not folder:
        choice: ScopeChoice = "team" if folder else "project"
        return page_moves.move(memory, _paths(pages), scope=choice, dry_run=dry_run)
    if scope and scope.persona:
        moves = {
            p.path: f"{folder}/{type_folder(p.type)}/{p.path.rpartition('/')[2]}" for p in pages
        }
        with memory.change(f"Move {_named(pages)} to {folder}") as draft:
            plan = page_moves.apply_moves(memory, draft, moves)
            if dry_run:
                draft.after.clear()
        return plan
    if scope and scope.project:
        return page_moves.move(
            memory, _paths(pages), scope="project", project=scope.project, dry_run=dry_run
        )
    return page_moves.move(memory, _paths(pages), scope="global", dry_run=dry_run)


def planned(plan: page_moves.Plan) -> Document:
    """Lay out a move's plan, with the links first, as the user could not have known of them."""

    def lines(width: int) -> Iterator[Content]:
        for warning in plan.warnings:
            yield from block(warning, width, BAD)
        changes = f"{counted(len(plan.rewrites), 'link')} will change"
        yield plain(changes, HEADING) if plan.rewrites else plain("No link needs to change.", MUTED)
        for path, rewrites in groupby(plan.rewrites, lambda rewrite: rewrite.path):
            yield from block(path, width, MUTED)
            for rewrite in rewrites:
                change = plain(rewrite.old, BAD) + " → " + plain(rewrite.new, GOOD)
                yield from hanging(Content("  "), wrapped(change, width - 2))
        yield BLANK
        yield plain(f"{counted(len(plan.moves), 'file')} will move", HEADING)
        for old, new in plan.moves.items():
            to = f"{parent(new)}/" if stem(old) == stem(new) else new
            yield from wrapped(plain(old, MUTED) + " → " + plain(to), width)

    return lines


async def meant(
    app: "LorewellApp", selected: list[Entry], hidden: int, current: Entry | None
) -> list[Entry]:
    """Ask whether an action is for the selected pages, when some of them are out of sight."""
    answers = {"selected": f"Selected {len(selected)}"} | ({"this": "This page"} if current else {})
    lines = ["These pages are selected:", *(f"  {page.title}" for page in selected)]
    lines = [f"This page is “{current.title}”.", "", *lines] if current else lines
    heading = f"{counted(hidden, 'selected page')} out of sight"
    answer = await app.push_screen_wait(Ask(heading, "\n".join(lines), answers))
    return selected if answer == "selected" else [current] if answer and current else []


async def _as_they_are(app: "LorewellApp", pages: Sequence[Entry]) -> Sequence[Entry]:
    return await app.jobs.run(lambda memory: [reader.read(memory, page.path) for page in pages])


def _refuse_scope_files(pages: Sequence[Entry]) -> None:
    if file := next(filter(is_scope_file, _paths(pages)), None):
        raise Invalid(f"{file} makes its folder a scope, so it stays. See `lorewell project`.")


def relinked(plan: page_moves.Plan) -> str:
    return f", and updated {counted(len(plan.rewrites), 'link')}" if plan.rewrites else ""


def _paths(pages: Sequence[Entry]) -> list[str]:
    return [page.path for page in pages]


def _named(pages: Sequence[Entry]) -> str:
    return f"“{pages[0].title}”" if len(pages) == 1 else f"{len(pages)} pages"
