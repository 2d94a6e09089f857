"""Looking at, stopping and running the service."""

import os

import typer

from lorewell.cli.options import Json, command_group
from lorewell.cli.output import report, tell
from lorewell.client import locations, wire
from lorewell.service import listener
from lorewell_indexer.errors import Conflict

app = typer.Typer()
service_app = command_group(app, "service", "The background process that keeps answers fast.")


@service_app.command()
def status(as_json: Json = False) -> None:
    """Say whether the service is running."""
    wiki = locations.wiki()
    pid = listener.running_pid(locations.home(), wiki)
    said = (pid and wire.ask(wiki, {"kind": "status"}, 2, 2)) or {}
    text = (
        f"Running as process {pid}: {said.get('watcher', 'not answering')}"
        if pid
        else "Not running"
    )
    report(as_json, {"pid": pid, **said}, text)


@service_app.command()
def stop(as_json: Json = False) -> None:
    """Stop the service. The next client starts it again."""
    pid = listener.stop(locations.home(), locations.wiki())
    report(as_json, {"stopped": pid}, f"Stopped process {pid}" if pid else "Not running")


@app.command()
def watch() -> None:
    """Run the service in the foreground, until interrupted."""
    from lorewell.cli.opening import open_memory
    from lorewell.service.service import Service

    memory = open_memory()
    home = str(memory.wiki.home)
    root = str(memory.wiki.root)
    listener.stop(home, root)
    if (opened := listener.Listener.open(home, root)) is None:
        raise Conflict("Another service has just started. Run `lorewell watch` again.")
    service = Service(memory.wiki, opened, stays=True)
    service.runtime.note_caller(memory.caller)
    tell(f"Watching {root}. Press Ctrl+C to stop.")
    service.run()
    os._exit(0)  # Its threads may be in the middle of a model call.
