"""Setting up a wiki, its indexes and its model."""

import os
import shlex
import sys
from pathlib import Path
from typing import Annotated

import typer

from lorewell.cli.opening import open_memory
from lorewell.cli.options import Json, command_group
from lorewell.cli.output import report, table, tell
from lorewell.cli.reindexing import problem_lines, run_index
from lorewell.client import locations, wire
from lorewell.memory.admin import wikis
from lorewell.memory.core.identity import identify
from lorewell.memory.core.models import model_files
from lorewell.memory.settings.config import load_config
from lorewell.memory.text.plurals import counted
from lorewell.memory.upkeep import status as state
from lorewell_indexer.search.models import ModelFiles

app = typer.Typer()
model_app = command_group(app, "model", "The embedding model.")


@app.command()
def init(
    folder: Annotated[Path | None, typer.Argument(help="By default, ~/lorewell.")] = None,
    moved_from: Annotated[
        Path | None, typer.Option(help="Take over the history kept for this former path.")
    ] = None,
    remote: Annotated[
        str, typer.Option(help="Clone the wiki at this git URL, and sync with it.")
    ] = "",
    as_json: Json = False,
) -> None:
    """Create a wiki, or adopt a folder of Markdown, and make it active."""
    root = folder or Path(locations.wiki())
    home = Path(locations.home())
    before = wikis.active_wiki(home)
    if remote:
        from lorewell.memory.sync.syncing import clone

        wiki = clone(remote, root, home, sys.stdin.isatty())
        created = False
        outcome = "Cloned into"
        wikis.activate(wiki.root, home)
    else:
        wiki, created = wikis.init(root, home, moved_from)
        outcome = "Created a wiki in" if created else "Now using, with no file changed:"
    advice = "Next: `lorewell install` connects your agents; `lorewell model fetch` gets the model."
    left = before if before != wiki.root else None
    data = {"wiki": wiki.root, "created": created, "previous": left}
    report(as_json, data, [f"{outcome} {wiki.root}", advice])
    if left:
        tell(
            f"Every agent on this machine now uses it in place of {left}, which is unchanged. "
            f"To go back: `lorewell init {shlex.quote(str(left))}`."
        )
    if checkout := identify(str(wiki.root.parent)).checkout:
        tell(
            f"It is inside the repository {checkout}, but it is your own wiki, and teammates do "
            "not get it. For pages that travel with the code, use `lorewell team init`."
        )
    if os.environ.get("LOREWELL_WIKI") and Path(locations.wiki()) != wiki.root:
        tell(f"LOREWELL_WIKI still names {locations.wiki()}, and wins wherever it is set.")


@app.command()
def index(
    rebuild: Annotated[bool, typer.Option("--rebuild", help="Start from nothing.")] = False,
    as_json: Json = False,
) -> None:
    """Bring the indexes, vectors included, level with the disk."""
    run_index(as_json, rebuild)


@app.command()
def status(as_json: Json = False) -> None:
    """Show the wiki, the search mode and any file that cannot be read."""
    root = locations.wiki()
    if locations.chosen_wiki() is None and not Path(root).exists():
        usable = not wikis.local_caller().keyword_only and _model().present()
        data = {"wiki": root, "pages": 0, "mode": "hybrid" if usable else "keyword"}
        report(
            as_json,
            data,
            f"No wiki yet: 0 pages, {data['mode']} mode. `lorewell init` makes one in {root}.",
        )
        return
    found = state.status(open_memory())
    service = None if locations.service_is_off() else wire.ask(root, {"kind": "status"}, 0.5, 1)
    rows = {
        "Wiki": found.wiki,
        "Pages": f"{found.pages:,}",
        "Mode": f"{found.mode} ({found.mode_reason})",
        "Project": found.project,
        "Persona": found.persona,
        "Service": service["watcher"] if service else "not running",
        "History": found.unrecorded_changes
        and f"{counted(found.unrecorded_changes, 'change')} not yet in git",
        "Held": found.held,
        "Read-only": found.read_only,
        "Memory": not found.enabled and "off here; `lorewell on` turns it on",
        "Inbox": found.proposals and f"{counted(found.proposals, 'proposal')} to review",
        "Sync": found.sync and found.sync.summary,
    }
    lines = [*table(row for row in rows.items() if row[1]), *problem_lines(found.problems)]
    report(as_json, vars(found) | {"service": service}, lines)


@model_app.command()
def fetch(as_json: Json = False) -> None:
    """Download the embedding model, and check its SHA-256."""
    model = _model()
    fetched = model.fetch()
    outcome = "Fetched" if fetched else "Already there:"
    data = {"model": model.spec.name, "folder": model.folder, "fetched": fetched}
    report(as_json, data, f"{outcome} {model.spec.name} in {model.folder}")


def _model() -> ModelFiles:
    home = Path(locations.home())
    return model_files(load_config(home), home, wikis.local_caller().model_dir)
