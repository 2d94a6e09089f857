"""Handoffs between sessions."""

from typing import Annotated

import typer

from lorewell.cli.opening import open_memory, text_or_stdin
from lorewell.cli.options import Json, by_default, command_group
from lorewell.cli.output import report, table
from lorewell.memory.mail import handoffs
from lorewell.memory.mail.handoffs import Handoff
from lorewell.memory.sessions.endings import catch_up
from lorewell.memory.text.agent_text import ago
from lorewell.memory.text.times import stamp_of

app = typer.Typer()
handoff_app = command_group(app, "handoff", "Leave, list, accept and cancel handoffs.")
Id = Annotated[str, typer.Argument(metavar="ID", help="From `lorewell handoff list`.")]


@handoff_app.command()
def begin(
    summary: Annotated[str, typer.Argument(help="Where things stand, or - for standard input.")],
    steps: Annotated[list[str] | None, typer.Option("--next", help="A next step.")] = None,
    questions: Annotated[list[str] | None, typer.Option("--question", help="An open one.")] = None,
    shared: Annotated[bool, typer.Option("--shared", help="Open it to a server's users.")] = False,
    as_json: Json = False,
) -> None:
    """Leave a handoff for the next agent that starts anywhere in this project."""
    text = text_or_stdin(summary)
    left = handoffs.begin(open_memory(), text, steps or (), questions or (), shared)
    report(as_json, _data(left), f"Left handoff {left.id} at {left.path}.")


@handoff_app.command("list")
@by_default(handoff_app)
def list_handoffs(
    everywhere: Annotated[bool, typer.Option("--all", help="Of every project.")] = False,
    closed: Annotated[bool, typer.Option("--closed", help="Those no longer pending too.")] = False,
    as_json: Json = False,
) -> None:
    """List this project's pending handoffs. Nothing is claimed."""
    memory = open_memory()
    found = handoffs.list_handoffs(memory, everywhere, closed)
    rows = (
        (
            h.id,
            h.status,
            "auto" if h.automatic else "manual",
            h.creator,
            ago(memory.now() - h.created),
            h.title,
        )
        for h in found
    )
    report(as_json, {"handoffs": list(map(_data, found))}, table(rows) or "No handoff is pending.")


@handoff_app.command()
def show(handoff_id: Id, as_json: Json = False) -> None:
    """Print a handoff without claiming it."""
    found = handoffs.get(open_memory(), handoff_id)
    report(as_json, _data(found), found.body.strip())


@handoff_app.command()
def accept(handoff_id: Id = "", as_json: Json = False) -> None:
    """Claim a handoff and print it: by default, the one that an agent starting here would get."""
    memory = open_memory()
    if not handoff_id:
        catch_up(memory, only_here=True)
    taken = handoffs.accept(memory, handoff_id) if handoff_id else handoffs.claim(memory)
    text = taken.body.strip() if taken else "No handoff is waiting."
    report(as_json, {"handoff": taken and _data(taken)}, text)


@handoff_app.command()
def cancel(handoff_id: Id, as_json: Json = False) -> None:
    """Withdraw a pending handoff."""
    cancelled = handoffs.cancel(open_memory(), handoff_id)
    report(as_json, _data(cancelled), f"Cancelled handoff {cancelled.id}.")


def _data(handoff: Handoff) -> dict[str, object]:
    return vars(handoff) | {"created": stamp_of(handoff.created)}
