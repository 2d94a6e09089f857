"""A page's header as a form. Only the fields that were changed are written."""

from typing import TYPE_CHECKING

from lorewell.memory.core.memory import Memory
from lorewell.memory.core.page_types import TYPES
from lorewell.memory.pages import updates
from lorewell.memory.pages.headers import BASES
from lorewell.memory.search import reader
from lorewell.memory.text.data_files import table_beside
from lorewell.memory.validity.tiers import TIERS
from lorewell.tui.dialogs.form import Field, Form, Values
from lorewell.tui.text import plain
from lorewell_indexer.errors import Conflict

if TYPE_CHECKING:
    from lorewell.tui.app import LorewellApp

_HINTS: dict[str, str] = table_beside(__file__)
_CHOICES = {"type": TYPES, "tier": TIERS, "basis": BASES}


async def edit_header(app: "LorewellApp", path: str) -> None:
    page = (await app.jobs.run(lambda memory: reader.show(memory, path))).page
    old = {key: plain(page.fields.text(key)).plain for key in _HINTS}

    async def submit(values: Values) -> None:
        changes = {key: value or None for key, value in values.items() if value != old[key]}

        def save(memory: Memory) -> str:
            with memory.change(f"Edit the header of {path}") as draft:
                for key in changes:
                    if (now := draft.page(path).fields.text(key)) != page.fields.text(key):
                        page.fields[key] = now
                        raise Conflict(
                            f"Meanwhile, {key} became {now!r}. Save again to replace it."
                        )
                updates.edit(memory, path, fields=changes)
            return f"Saved the header of {path}"

        if changes:
            await app.change(save)

    fields = [
        Field(
            key,
            key.replace("_", " ").capitalize(),
            old[key],
            hint,
            ("", *_CHOICES[key]) if key in _CHOICES else (),
        )
        for key, hint in _HINTS.items()
    ]
    await app.push_screen_wait(Form(path, fields, submit, guarded=True))
