"""Seeing and undoing changes."""

from typing import Annotated, Any

import typer

from lorewell.cli.opening import open_memory
from lorewell.cli.options import Json
from lorewell.cli.output import report
from lorewell.memory.changes import history as past
from lorewell.memory.changes import reversal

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
    followed = past.page_path(memory, ref) if ref else ""
    for change in past.history(memory, ref, limit):
        changes.append(dict(vars(change)))
        why = f" ({change.reason})" if change.reason else ""
        lines.append(f"{change.id}  {change.time}  {change.actor}: {change.summary}{why}")
        if bool(ref) if diff is None else diff:
            files = [f for f in past.files_changed(memory, change.id) if followed in ("", f.path)]
            followed = followed and next((f.moved_from for f in files if f.moved_from), followed)
            changes[-1]["files"] = files
            lines += [file.diff() + "\n" for file in files]
    report(as_json, {"changes": changes}, lines or "No changes yet.")


@app.command()
def undo(
    change: Annotated[
        str, typer.Argument(help="An id from `history`. By default, your latest.")
    ] = "",
    as_json: Json = False,
) -> None:
    """Reverse one change, unless later work would be lost."""
    undone, outcome = reversal.undo(open_memory(), change)
    report(
        as_json,
        {"undone": undone, "id": outcome.change},
        f"Undid {undone.id}: {undone.summary}",
    )
