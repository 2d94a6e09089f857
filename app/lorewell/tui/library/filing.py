"""Makes, renames, moves, archives and deletes the folder that is chosen in the tree.

Each function returns the folder to show afterwards, or None if the user thought better of it.
"""

from typing import TYPE_CHECKING

from lorewell.memory.core.memory import Memory
from lorewell.memory.core.scopes import ARCHIVE
from lorewell.memory.pages import folders
from lorewell.memory.text.plurals import counted
from lorewell.tui.dialogs.base import Ask
from lorewell.tui.dialogs.form import Field, Form, Values
from lorewell.tui.dialogs.picker import Choice, Picker
from lorewell.tui.jobs import WRITES
from lorewell.tui.library import relocating
from lorewell_indexer.errors import Invalid
from lorewell_indexer.wiki.paths import is_page, is_under, parent

if TYPE_CHECKING:
    from lorewell.tui.app import LorewellApp


async def create(app: "LorewellApp", within: str) -> str | None:
    made: list[str] = []

    async def submit(values: Values) -> None:
        folder = _inside(within, values["name"])
        made.append(await app.jobs.run(lambda memory: folders.create(memory, folder), WRITES))
        app.tell(f"Made the folder {made[0]}")

    heading = f"New folder in {within}" if within else "New folder"
    await app.push_screen_wait(Form(heading, [Field("name", "Name")], submit, "Make"))
    return next(iter(made), None)


async def rename(app: "LorewellApp", folder: str) -> str | None:
    renamed: list[str | None] = []

    async def submit(values: Values) -> None:
        renamed.append(await _move(app, folder, _inside(parent(folder), values["name"]), "Rename"))

    field = Field("name", "Name", folder.rpartition("/")[2])
    await app.push_screen_wait(Form(f"Rename the folder {folder}", [field], submit, "Rename"))
    return next(iter(renamed), None)


async def move(app: "LorewellApp", folder: str) -> str | None:
    def new_folder(typed: str) -> Choice[str]:
        return Choice(f"{typed.strip('/')}/", typed.strip("/"), "new folder")

    others = [f for f in sorted(await app.jobs.run(folders.visible)) if not is_under(f, folder)]
    choices = [Choice("/", "", "the top"), *(Choice(f"{f}/", f) for f in others)]
    into = await app.push_screen_wait(Picker(f"Move the folder {folder} into", choices, new_folder))
    if into is None:
        return None
    return await _move(app, folder, _inside(into, folder.rpartition("/")[2]), "Move")


async def archive(app: "LorewellApp", folder: str) -> str | None:
    restores = is_under(folder, ARCHIVE)
    verb, act = ("Restore", folders.restore) if restores else ("Archive", folders.archive)
    if not (files := await app.jobs.run(lambda memory: folders.files_in(memory, folder))):
        return await delete(app, folder)
    question = Ask(f"{verb} the folder {folder}: {_held(files)}", "\n".join(files), {"yes": verb})
    if not await app.push_screen_wait(question):
        return None
    await app.change(lambda m: f"{verb}d {folder}{relocating.relinked(act(m, folder))}")
    await app.jobs.run(lambda memory: folders.follow_with_empty(memory, folder), WRITES)
    return folder.removeprefix(f"{ARCHIVE}/") if restores else parent(folder)


async def delete(app: "LorewellApp", folder: str) -> str | None:
    """Delete a folder and its pages. One with attachments is refused, as history holds none."""
    files = await app.jobs.run(lambda memory: folders.files_in(memory, folder))
    if others := [file for file in files if not is_page(file)]:
        raise Invalid(f"{folder} holds files that are not pages, such as {others[0]}. Archive it.")
    if files:
        pages = await app.jobs.run(lambda memory: memory.lookup.entries(files))
        return None if await relocating.delete(app, pages) is None else parent(folder)
    await app.jobs.run(lambda memory: folders.remove_empty(memory, folder), WRITES)
    app.tell(f"Removed the empty folder {folder}")
    return parent(folder)


async def _move(app: "LorewellApp", folder: str, target: str, verb: str) -> str | None:
    if target == folder:
        app.tell("Already there, so nothing was moved.")
        return None
    plan = await app.jobs.run(lambda memory: folders.move(memory, folder, target, dry_run=True))
    heading = f"{verb} {folder} to {target}: {_held(list(plan.moves))}"
    if plan.rewrites or plan.warnings or verb == "Move":
        question = Ask(heading, relocating.planned(plan), {"yes": verb})
        if not await app.push_screen_wait(question):
            return None

    def carry_out(memory: Memory) -> str:
        done = folders.move(memory, folder, target)
        return f"{verb}d {folder} to {target}{relocating.relinked(done)}"

    await app.change(carry_out)
    await app.jobs.run(lambda memory: folders.follow_with_empty(memory, folder, target), WRITES)
    return target


def _inside(folder: str, name: str) -> str:
    if not name.strip("/"):
        raise Invalid("A folder needs a name.")
    return f"{folder}/{name}".strip("/")


def _held(files: list[str]) -> str:
    pages = sum(map(is_page, files))
    others = f" and {counted(len(files) - pages, 'other file')}" if len(files) > pages else ""
    return counted(pages, "page") + others
