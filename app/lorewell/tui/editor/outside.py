"""Hands a page to $EDITOR or Obsidian, and an address or attachment to its program."""

import contextlib
import mimetypes
import shutil
import subprocess
import sys
from typing import TYPE_CHECKING
from urllib.parse import quote

from textual.app import SuspendNotSupported

from lorewell.memory.core.memory import Memory
from lorewell.memory.pages import external_editor
from lorewell.memory.search import reader
from lorewell.tui.dialogs.base import Ask
from lorewell_indexer.errors import LorewellError

if TYPE_CHECKING:
    from lorewell.tui.app import LorewellApp

_OPENER_SECONDS = 2


async def edit_outside(app: "LorewellApp", path: str) -> None:
    memory = app.memory()
    failure: LorewellError | OSError | None = None
    with contextlib.ExitStack() as stack:
        with contextlib.suppress(SuspendNotSupported):
            stack.enter_context(app.suspend())
        # This blocks on purpose: nothing may draw while the editor has the terminal.
        try:
            saved = external_editor.edit_in_editor(memory, path)
        except (LorewellError, OSError) as error:
            failure = error  # Raised in here, it would leave the app suspended.
    app.refresh()
    if failure:
        await app.push_screen_wait(Ask("Not saved", str(failure), {}))
    elif saved.remarks:
        await app.push_screen_wait(Ask("Nothing changed", " ".join(saved.remarks), {}))
    else:
        if problem := (await app.jobs.run(lambda m: reader.read(m, saved.path))).problem:
            app.complain(f"{path} was saved, but {problem}.")
        app.tell(f"Saved {path}" if saved.changed else "Nothing changed.", saved.outcome.change)
        app.view.reload()


async def open_in_obsidian(app: "LorewellApp", path: str) -> None:
    address = f"obsidian://open?path={quote(str(app.wiki.file(path)), safe='')}"
    await _launch(app, address, "Sent to Obsidian, which must have the wiki open as a vault.")


async def open_address(app: "LorewellApp", address: str) -> None:
    """Offer to open a link. A page can name any address, so only the web's are opened."""
    is_web = address.lower().startswith(("https://", "http://"))
    answers = ({"open": "Open"} if is_web else {}) | {"copy": "Yank to clipboard"}
    answer = await app.push_screen_wait(Ask("A link out of the wiki", address, answers))
    if answer == "open":
        await _launch(app, address, "Sent to the browser.")
    elif answer:
        app.copy(address, "the address")


async def open_attachment(app: "LorewellApp", path: str) -> None:
    """Offer to open a file of the wiki. Only media are opened, as others may be programs."""
    file = app.wiki.root / path
    kind = mimetypes.guess_type(path)[0] or ""
    is_media = kind.startswith(("image/", "audio/", "video/", "application/pdf"))
    answers = {"open": "Open"} if is_media and "svg" not in kind else {}
    answer = await app.push_screen_wait(Ask("An attachment", path, answers | {"copy": "Yank path"}))
    if answer == "open":
        await _launch(app, file.as_uri(), f"Opened {path}")
    elif answer:
        app.copy(str(file), "the path")


async def _launch(app: "LorewellApp", address: str, done: str) -> None:
    def launch(_: Memory) -> bool:
        opener = shutil.which("open" if sys.platform == "darwin" else "xdg-open")
        if not (opener := opener or shutil.which("wslview")):
            return False
        quiet = subprocess.DEVNULL
        child = subprocess.Popen(
            [opener, address], stdin=quiet, stdout=quiet, stderr=quiet, start_new_session=True
        )
        try:
            return child.wait(_OPENER_SECONDS) == 0
        except subprocess.TimeoutExpired:  # Some openers live as long as what they opened.
            return True

    if await app.jobs.run(launch, "opener"):
        app.tell(done)
    else:
        app.copy_to_clipboard(address)
        app.tell("Nothing here can open that, so its address was copied.")
