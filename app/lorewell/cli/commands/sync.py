"""Syncing with a git remote."""

import sys
from enum import StrEnum
from typing import Annotated

import typer

from lorewell.cli.opening import open_memory, wake_service
from lorewell.cli.options import Json
from lorewell.cli.output import report
from lorewell.memory.text.plurals import counted
from lorewell_indexer.errors import Invalid

app = typer.Typer()


class Erased(StrEnum):
    drop = "drop"
    keep = "keep"


@app.command()
def sync(
    remote: Annotated[
        str | None, typer.Option(metavar="URL", help="Set the git remote first.")
    ] = None,
    pull_only: Annotated[bool, typer.Option("--pull-only", help="Push nothing.")] = False,
    erased: Annotated[
        Erased | None,
        typer.Option(case_sensitive=False, help="What to do with a page erased on one side."),
    ] = None,
    disconnect: Annotated[
        bool, typer.Option("--disconnect", help="Forget the remote, and stop syncing.")
    ] = False,
    as_json: Json = False,
) -> None:
    """Merge in what other machines changed, and push what changed here."""
    from lorewell.memory.sync import exchange
    from lorewell.memory.sync.remote import checked_url, forget_remote

    memory = open_memory()
    if disconnect:
        if remote or pull_only or erased:
            raise Invalid("--disconnect goes with no other option. Give it alone.")
        forget_remote(memory.wiki)
        report(as_json, {"remote": None}, "This wiki no longer syncs. Its pages are unchanged.")
        return
    synced = exchange.sync(
        memory,
        "" if remote is None else checked_url(remote, memory.caller.cwd),
        pull_only=pull_only,
        erased="" if erased is None else "drop" if erased is Erased.drop else "keep",
        interactive=sys.stdin.isatty(),
    )
    moved = f"Pulled {counted(synced.pulled, 'change')} and pushed {synced.pushed:,}"
    lines = [f"{moved if synced.pulled or synced.pushed else 'Up to date'}: {synced.remote}"]
    lines += [f"Conflict in {c.path}: this machine's version is {c.copy}" for c in synced.conflicts]
    if synced.conflicts:
        lines.append("Both versions are kept. Choose with `lorewell inbox`.")
    report(as_json, synced, lines)
    if not pull_only:
        wake_service(memory)
