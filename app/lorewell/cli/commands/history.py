"""Seeing and undoing changes."""

from typing import Annotated, Any

import typer

from lorewell.cli.opening import has_terminal, open_memory
from lorewell.cli.options import Json, Yes
from lorewell.cli.output import confirm, report, tell
from lorewell.memory.changes import history as past
from lorewell.memory.changes import missing as vanished
from lorewell.memory.changes import undoing
from lorewell.memory.text.plurals import counted, listed
from lorewell.memory.text.times import local_time

app = typer.Typer()


@app.command()
def history(
    ref: Annotated[str, typer.Argument(help="One page, followed through its moves.")] = "",
    limit: Annotated[
        int, typer.Option("--limit", "-n", min=1, max=10**6, help="At most this many.")
    ] = 200,
    diff: Annotated[
        bool | None, typer.Option(help="Show before and after. On by default for one page.")
    ] = None,
    as_json: Json = False,
) -> None:
    """List changes, latest first."""
    memory = open_memory()
    changes: list[dict[str, Any]] = []
    lines: list[str] = []
    found = past.page_history(memory, ref, limit) if ref else []
    for change, path in found or [(change, "") for change in past.history(memory, ref, limit)]:
        changes.append(dict(vars(change)))
        why = f" ({change.reason})" if change.reason else ""
        lines.append(
            f"{change.id}  {local_time(change.time)}  {change.credit}: {change.summary}{why}"
        )
        if bool(ref) if diff is None else diff:
            files = [f for f in past.files_changed(memory, change.id) if path in ("", f.path)]
            changes[-1]["files"] = files
            lines += [file.diff() + "\n" for file in files]
    report(as_json, {"changes": changes}, lines or "No changes yet.")


@app.command()
def undo(
    change: Annotated[
        str, typer.Argument(help="An id from `history`. By default, your latest.")
    ] = "",
    yes: Yes = False,
    as_json: Json = False,
) -> None:
    """Reverse one change, unless later work would be lost."""
    memory = open_memory()
    if not yes and has_terminal():
        planned = undoing.preview(memory, change)
        change = planned.change.id
        if removed := planned.removed:
            tell(f'Undoing "{planned.change.summary}" removes {listed(removed)}.')
            confirm(f"Remove {counted(len(removed), 'page')}?", yes)
            yes = True
    undone, outcome = undoing.undo(memory, change, confirmed=yes)
    report(
        as_json,
        {"undone": undone, "id": outcome.change},
        f"Undid {undone.id}: {undone.summary}",
    )


@app.command()
def missing(
    restore: Annotated[
        bool, typer.Option("--restore", help="Write them again, from history.")
    ] = False,
    accept: Annotated[
        bool, typer.Option("--accept", help="Record them as deleted, here and wherever it syncs.")
    ] = False,
    yes: Yes = False,
    as_json: Json = False,
) -> None:
    """List the pages whose disappearance has stopped the wiki, and settle it."""
    if restore and accept:
        raise typer.BadParameter("Give --restore or --accept, not both.")
    memory = open_memory()
    if (held := vanished.hold(memory.wiki)) is None:
        report(as_json, {"pages": [], "held": False}, "Nothing is held.")
        return
    pages = counted(len(held.pages), "page")
    if restore:
        vanished.restore(memory)
        lines = [f"Restored {pages}."]
    elif accept:
        tell(f"{held.cause} Missing: {listed(held.pages)}.")
        confirm(f"Accept the loss of {pages}?", yes)
        vanished.accept(memory)
        lines = [f"Accepted the loss of {pages}. The wiki is in use again."]
    else:
        advice = "Put the folder back, or add --restore or --accept."
        lines = [*held.pages, f"{held.cause} {advice}"]
    report(as_json, {"pages": held.pages, "held": not (restore or accept)}, lines)
