"""The set-up steps that the welcome, the palette and the settings all offer."""

import asyncio
import contextlib
import os
import threading
from collections.abc import Iterator
from typing import TYPE_CHECKING

from textual.content import Content

from lorewell.memory.core.memory import Memory
from lorewell.memory.settings import config_edits
from lorewell.memory.text.plurals import counted
from lorewell.tui.dialogs.base import Ask
from lorewell.tui.dialogs.picker import Choice, Picker
from lorewell.tui.jobs import WRITES
from lorewell.tui.text import BLANK, block
from lorewell.tui.widgets.diffs import file_diff
from lorewell_indexer.errors import Refused
from lorewell_indexer.search.models import ModelFiles

if TYPE_CHECKING:
    from lorewell.importers.discovery import Store
    from lorewell.tui.app import LorewellApp

DOWNLOAD = "fetching the model"
_POLL_SECONDS = 0.2


async def store(app: "LorewellApp", key: str, value: object) -> None:
    await app.jobs.run(lambda m: config_edits.store(m.wiki.home, key.split("."), value), WRITES)
    app.check_preferences()
    app.view.reload()


async def choose_theme(app: "LorewellApp") -> None:
    def try_on(name: str) -> None:
        app.theme = name

    before = app.theme
    themes = app.preferences.themes
    names = sorted(themes, key=lambda name: name != before)
    choices = [Choice(name, name, "dark" if themes[name].dark else "light") for name in names]
    chosen = await app.push_screen_wait(Picker("Theme", choices, preview=try_on))
    try_on(chosen or before)
    if chosen:
        await store(app, "tui.theme", chosen)


async def open_demo(app: "LorewellApp") -> None:
    app.exit("demo")


async def connect_agents(app: "LorewellApp", host: str = "", connect: bool = True) -> None:
    """Connect or disconnect one host, or all that are found, showing the changes first."""
    from lorewell.hosts import files, installer

    refuse_in_demo(app, "connect agents")
    names = [host] if host else []
    verb = "Connect" if connect else "Disconnect"
    planner = installer.plan_install if connect else installer.plan_uninstall
    plan = await app.jobs.run(lambda _: planner(names, installer.USUAL))
    if not plan.changes:
        app.tell(" ".join(plan.failures) or "Nothing to change: that is how it is already.")
        return

    def document(width: int) -> Iterator[Content]:
        yield from block(
            "\n".join([*plan.failures, *plan.notes, "These files will change:"]), width
        )
        yield BLANK
        for change in plan.changes:
            texts = (
                None if d is None else d.decode(errors="replace")
                for d in (change.before, change.after)
            )
            yield from file_diff(files.shown(change.file), next(texts), next(texts), width)

    titles = ", ".join(found.title for found in plan.hosts)
    if await app.push_screen_wait(Ask(f"{verb} {titles}", document, {"yes": "Apply"}, large=True)):
        carry_out = installer.connect if connect else installer.disconnect
        done = await app.jobs.run(lambda _: carry_out(names), WRITES)
        app.tell(" ".join([f"{verb}ed {titles}.", *done.failures, *done.notes]))
        app.view.reload()


async def import_store(app: "LorewellApp", found: "Store") -> None:
    from lorewell.importers import importing

    refuse_in_demo(app, "import")
    plan = await app.jobs.run(
        lambda m: importing.import_store(_own(app, m), found.format, found.paths, True)
    )
    added = counted(len(plan.added), "page")
    question = f"{found.path}\n\nThis would add {added}. The source is only read."
    if not await app.push_screen_wait(Ask(f"Import {found.title}", question, {"yes": "Import"})):
        return

    def carry_out(memory: Memory) -> tuple[str, str]:
        report = importing.import_store(_own(app, memory), found.format, found.paths)
        return (
            f"Imported {counted(len(report.added), 'page')} from {found.title}",
            report.change,
        )

    app.tell(*await app.jobs.run(carry_out, WRITES))


async def fetch_model(app: "LorewellApp") -> None:
    refuse_in_demo(app, "fetch the model")
    if DOWNLOAD in app.progress:
        return
    app.progress[DOWNLOAD] = (0, 0)
    try:
        model = await app.jobs.run(lambda memory: memory.model)
        total = await app.jobs.run(lambda _: _size_to_fetch(model), "download")
        fetching = asyncio.ensure_future(app.jobs.run(lambda _: model.fetch(), "download"))
        while not (await asyncio.wait([fetching], timeout=_POLL_SECONDS))[0]:
            done = await app.jobs.run(lambda _: _size_on_disk(model))
            app.progress[DOWNLOAD] = (min(done, total), total)
            app.view.refresh_bars()
        fetched = fetching.result()
    finally:
        del app.progress[DOWNLOAD]
        app.refresh_status(use_model=True)
    app.tell(
        "Fetched the model: search now goes by meaning too."
        if fetched
        else "The model is here already."
    )
    app.view.reload()


def _size_to_fetch(model: ModelFiles) -> int:
    """The download's size, or zero if unknown: the download itself then says what is wrong."""
    if not (model.spec.repo and model.damaged()):
        return 0
    os.environ["HF_HUB_DISABLE_TELEMETRY"] = "1"
    from huggingface_hub import get_hf_file_metadata, hf_hub_url
    from huggingface_hub.utils.tqdm import disable_progress_bars, tqdm

    disable_progress_bars()
    tqdm.set_lock(threading.RLock())  # Its own starts a process, which needs a real stderr.
    spec = model.spec
    with contextlib.suppress(Exception):  # The hub's client raises its transport's errors too.
        urls = (
            hf_hub_url(spec.repo, n, revision=spec.revision) for n in (spec.onnx, spec.tokenizer)
        )
        return sum(get_hf_file_metadata(url, token=model.token).size or 0 for url in urls)
    return 0


def _size_on_disk(model: ModelFiles) -> int:
    size = 0
    for file in model.folder.rglob("*"):
        with contextlib.suppress(OSError):
            size += file.stat().st_size if file.is_file() else 0
    return size


def _own(app: "LorewellApp", memory: Memory) -> Memory:
    return memory.acting(persona=app.caller.persona)


def refuse_in_demo(app: "LorewellApp", what: str) -> None:
    if app.demo:
        raise Refused(f"The demo changes nothing outside itself. Run `lorewell` to {what}.")
