"""The forms in which a person makes a page of a remark, rewords one, or sets a guard."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

from lorewell.memory.core.memory import Memory
from lorewell.memory.learning import shaping, suggestions
from lorewell.memory.learning.suggestions import Picked, Wording
from lorewell.memory.search import reader
from lorewell.tui.dialogs.form import Field, Form, Values
from lorewell.tui.text import plain
from lorewell_indexer.wiki.fields import split_items

if TYPE_CHECKING:
    from lorewell.tui.app import LorewellApp


async def make_page(app: "LorewellApp", picked: Picked, source: str, project: str) -> None:
    """Offer the words as a page, and then show that page."""
    made: list[str] = []

    def save(memory: Memory, wording: Wording) -> str:
        made.append(shaping.make_page(memory, wording, source, project))
        return f"Saved the {wording.type}. {app.preferences.key('guard')} makes it a guard"

    draft = await app.jobs.run(lambda _: suggestions.suggest(picked))
    if await _ask(app, "Make a page of it", draft, save):
        app.show_page(made[-1])


async def reword(app: "LorewellApp", path: str) -> None:
    page = await app.jobs.run(lambda memory: reader.read(memory, path))
    ties = page.fields.each("commands"), page.fields.each("files")
    old = Wording(page.title, plain(page.body).plain, page.type, *ties)

    def save(memory: Memory, new: Wording) -> str:
        # A field holds one line, so a body that was not touched keeps its own lines.
        shaping.reword(memory, path, new, has_new_body=new.why != old.why)
        return f"Kept: {new.title}"

    await _ask(app, "Reword it, and keep it", old, save)


async def make_guard(app: "LorewellApp", path: str) -> None:
    page = await app.jobs.run(lambda memory: reader.read(memory, path))
    commands, files = await app.jobs.run(lambda memory: shaping.what_to_hold(memory, page))

    async def submit(values: Values) -> None:
        def save(memory: Memory) -> str:
            held = split_items(values["commands"]), split_items(values["files"])
            shaping.make_guard(memory, path, *held)
            return f"It now holds {values['commands'] or 'edits of ' + values['files']}"

        await app.change(save)

    fields = [
        Field("commands", "Hold commands", ", ".join(commands), "such as: git push --force"),
        Field("files", "Or edits of", ", ".join(files), "such as: src/generated/**"),
    ]
    await app.push_screen_wait(Form(f"Guard: {page.title}", fields, submit, "Guard"))


async def _ask(
    app: "LorewellApp", heading: str, draft: Wording, save: Callable[[Memory, Wording], str]
) -> bool:
    async def submit(values: Values) -> None:
        wording = replace(draft, title=values["title"], why=values["why"], type=values["type"])
        ties = {key: split_items(values[key]) for key in ("commands", "files")}
        wording = replace(wording, commands=ties["commands"], files=ties["files"])
        await app.change(lambda memory: save(memory, wording))

    form = Form(heading, _fields(draft), submit, guarded=True)
    form.add_class("-large")
    return bool(await app.push_screen_wait(form))


def _fields(draft: Wording) -> Sequence[Field]:
    return [
        Field("title", "Wording", draft.title, "One sentence that stands by itself"),
        Field("why", "Why", draft.why, "The reason, which agents get with it"),
        Field("commands", "Commands", ", ".join(draft.commands), "It comes when these are run"),
        Field("files", "Files", ", ".join(draft.files), "It comes when these are read"),
        Field("type", "Type", draft.type, choices=suggestions.TYPES),
    ]
