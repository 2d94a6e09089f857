"""Exports one page to a file, and imports one."""

from pathlib import Path
from typing import TYPE_CHECKING

from lorewell.importers.importing import import_store
from lorewell.memory.core.memory import Memory
from lorewell.memory.pages import exports
from lorewell.tui.dialogs.form import Field, Form, Values
from lorewell.tui.jobs import WRITES
from lorewell.tui.text import short_path
from lorewell_indexer.errors import Invalid, NotFound

if TYPE_CHECKING:
    from lorewell.tui.app import LorewellApp


async def export_page(app: "LorewellApp", path: str) -> None:
    async def submit(values: Values) -> None:
        file = _file(app, values["file"])
        await app.jobs.run(lambda memory: exports.write_page(memory, path, file), WRITES)
        app.tell(f"Exported to {short_path(file)}")

    field = Field("file", "To the file", short_path(Path.home() / Path(path).name))
    await app.push_screen_wait(Form(f"Export {path}", [field], submit, "Export"))


async def import_page(app: "LorewellApp") -> None:
    """Ask for a file and import it.

    An exported page goes back to its place. Any other Markdown file becomes a new page.
    """

    async def submit(values: Values) -> None:
        file = _file(app, values["file"])

        def bring(memory: Memory) -> tuple[list[str], str]:
            if not file.is_file():
                raise NotFound(f"{file} is no file. `lorewell import` takes a folder.")
            is_export = exports.TRAILER in file.read_bytes()
            report = import_store(memory, "lorewell" if is_export else "markdown", file)
            for skip in report.skipped:
                raise Invalid(f"{file.name} was not imported: {skip.reason}")
            return report.added + report.updated, report.change

        paths, change = await app.jobs.run(bring, WRITES)
        app.tell(f"Imported {paths[0]}" if paths else "The wiki has that page already.", change)
        brought.extend(paths)

    brought: list[str] = []
    field = Field("file", "From the file", hint="a Markdown file")
    await app.push_screen_wait(Form("Import a page", [field], submit, "Import"))
    if brought:
        app.show_page(brought[0])


def _file(app: "LorewellApp", typed: str) -> Path:
    if not typed:
        raise Invalid("Name a file.")
    return Path(app.caller.cwd, Path(typed).expanduser())
