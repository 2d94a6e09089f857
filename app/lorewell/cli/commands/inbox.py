"""`lorewell inbox`: the changes that wait for a person."""

from typing import Annotated

import typer

from lorewell.cli.opening import open_memory, wake_service
from lorewell.cli.options import Json, by_default, command_group
from lorewell.cli.output import report, table
from lorewell.memory.changes import inbox
from lorewell.memory.text.times import local_time

app = typer.Typer()
inbox_app = command_group(
    app, "inbox", "Review what was learned, saved, proposed or left in conflict."
)
Id = Annotated[str, typer.Argument(metavar="ID", help="A proposal's id or path.")]


@inbox_app.command("list")
@by_default(inbox_app)
def list_proposals(as_json: Json = False) -> None:
    """List the proposals, oldest first."""
    found = inbox.list_proposals(open_memory())
    rows = (
        (p.id, p.kind if p.is_page else p.agent, p.title, "; ".join(p.conflicts)) for p in found
    )
    report(as_json, {"proposals": list(map(_plain, found))}, table(rows) or "The inbox is empty.")


@inbox_app.command()
def show(ref: Id, as_json: Json = False) -> None:
    """Show what keeping a proposal would change."""
    memory = open_memory()
    proposal = inbox.find(memory, ref)
    diff = inbox.diff(memory, ref)
    lines = [
        proposal.title,
        f"By {proposal.agent}, {local_time(proposal.created)}",
        proposal.reason,
    ]
    lines += (f"Conflict: {why}" for why in proposal.conflicts)
    report(as_json, _plain(proposal) | {"diff": diff}, [*filter(None, lines), "", diff])


@inbox_app.command()
def keep(
    ref: Id,
    force: Annotated[bool, typer.Option("--force", help="Overwrite later changes.")] = False,
    as_json: Json = False,
) -> None:
    """Put a proposal in force, or confirm a page as your own."""
    memory = open_memory()
    kept = inbox.keep(memory, ref, force)
    report(as_json, _plain(kept), f"Kept: {kept.title}")
    wake_service(memory)


@inbox_app.command()
def discard(ref: Id, as_json: Json = False) -> None:
    """Drop a proposal, or a page that was learned or saved."""
    dropped = inbox.discard(open_memory(), ref)
    report(as_json, _plain(dropped), f"Discarded: {dropped.title}")


def _plain(proposal: inbox.Proposal) -> dict[str, object]:
    steps = [{"action": s.action, "path": s.path, "to": s.to or None} for s in proposal.steps]
    return vars(proposal) | {"steps": steps}
