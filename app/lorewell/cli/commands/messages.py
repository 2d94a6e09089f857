"""`lorewell message`: requests from one project to another."""

from typing import Annotated

import typer

from lorewell.cli.opening import open_memory, text_or_stdin, wake_service
from lorewell.cli.options import Json
from lorewell.cli.output import report, table
from lorewell.memory.mail import messages
from lorewell.memory.text.plurals import counted

app = typer.Typer()
message = typer.Typer(help="Leave requests for other projects, and take those left for this one.")
app.add_typer(message, name="message")
Project = Annotated[str, typer.Option(help="Act for this project, not the current one.")]
_PREVIEW_CHARS = 60


@message.command()
def send(
    body: Annotated[str, typer.Argument(help="The request, or - for standard input.")],
    to: Annotated[str, typer.Option(help="A project that exists.")],
    subject: Annotated[str, typer.Option(help="What it is about, in a line.")] = "",
    project: Project = "",
    as_json: Json = False,
) -> None:
    """Put a request in another project's inbox."""
    body = text_or_stdin(body)
    memory = open_memory().acting(project=project)
    sent = messages.send(memory, to, body, subject)
    report(as_json, {"id": sent.id, "to": sent.to}, f"Sent {sent.id} to {sent.to}.")
    wake_service(memory)


@message.command("list")
def list_messages(
    outbox: Annotated[bool, typer.Option("--outbox", help="Yours that still wait.")] = False,
    project: Project = "",
    as_json: Json = False,
) -> None:
    """List this project's messages, claiming none."""
    memory = open_memory().acting(project=project)
    found = messages.outbox(memory) if outbox else messages.inbox(memory)
    rows = (
        (m.id, f"{m.sender or m.agent} -> {m.to}", (m.subject or m.body)[:_PREVIEW_CHARS])
        for m in found
    )
    report(as_json, {"messages": found}, table(rows) or "No message is waiting.")


@message.command()
def pop(
    message_id: Annotated[str, typer.Argument(metavar="[ID]", help="By default, the oldest.")] = "",
    project: Project = "",
    as_json: Json = False,
) -> None:
    """Take a message. Nobody else gets it."""
    memory = open_memory().acting(project=project)
    if popped := messages.pop(memory, message_id):
        report(as_json, {"message": vars(popped) | {"untrusted": True}}, messages.presented(popped))
        wake_service(memory)
    else:
        report(as_json, {"message": None}, "No message is waiting.")


@message.command()
def cancel(
    message_id: Annotated[str, typer.Argument(metavar="[ID]", help="From `list --outbox`.")] = "",
    everything: Annotated[bool, typer.Option("--all", help="All of yours that wait.")] = False,
    project: Project = "",
    as_json: Json = False,
) -> None:
    """Take back a message that this project sent."""
    if bool(message_id) == everything:
        raise typer.BadParameter("Give an id, or --all.")
    gone = messages.cancel(open_memory().acting(project=project), message_id)
    report(
        as_json, {"cancelled": [m.id for m in gone]}, f"Cancelled {counted(len(gone), 'message')}."
    )
