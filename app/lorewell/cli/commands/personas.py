"""`lorewell persona`: separate memories within one wiki."""

from typing import Annotated

import typer

from lorewell.cli.opening import open_memory, text_or_stdin
from lorewell.cli.options import Json, Yes, by_default, command_group
from lorewell.cli.output import confirm, report, table, tell
from lorewell.memory.admin import personas
from lorewell.memory.text.plurals import counted

app = typer.Typer()
persona = command_group(
    app, "persona", "Keep separate memories, such as a reviewer's, within one wiki."
)
Name = Annotated[str, typer.Argument(help="The persona's name.")]
Shared = Annotated[bool, typer.Option(help="Whether it reads the shared pages.")]


@persona.command("list")
@by_default(persona)
def list_personas(as_json: Json = False) -> None:
    """List the personas. A star marks the one in force."""
    found = personas.list_personas(open_memory())
    rows = (
        (
            "*" if p.current else "",
            p.name,
            counted(p.pages, "page"),
            "" if p.shared else "no shared memory",
        )
        for p in found
    )
    report(as_json, {"personas": found}, table(rows) or "There are no personas.")


@persona.command()
def add(
    name: Name,
    shared: Shared = True,
    guidance: Annotated[str, typer.Option(help="Its standing guidance, or -.")] = "",
    as_json: Json = False,
) -> None:
    """Add a persona."""
    added = personas.add(open_memory(), name, shared, text_or_stdin(guidance))
    report(as_json, {"name": added}, f"Added {added}. Take it with LOREWELL_PERSONA={added}.")


@persona.command("set")
def set_shared(name: Name, shared: Shared, as_json: Json = False) -> None:
    """Say whether a persona reads the shared pages."""
    name = personas.set_shared(open_memory(), name, shared)
    verb = "reads" if shared else "does not read"
    report(as_json, {"name": name, "shared": shared}, f"{name} {verb} shared memory.")


@persona.command()
def use(
    name: Annotated[str, typer.Argument(help="The persona's name.")] = "",
    none: Annotated[bool, typer.Option("--none", help="Have no default persona.")] = False,
    as_json: Json = False,
) -> None:
    """Choose this machine's default persona."""
    if bool(name) == none:
        raise typer.BadParameter("Give a name, or --none.")
    memory = open_memory()
    chosen = personas.use(memory, name)
    report(as_json, {"name": chosen or None}, f"The default persona is {chosen or 'none'}.")
    if (in_force := memory.next_request().persona) != chosen:
        tell(f"Here LOREWELL_PERSONA or a marker file chooses {in_force} instead.")


@persona.command()
def delete(name: Name, yes: Yes = False, as_json: Json = False) -> None:
    """Delete a persona and its pages. `lorewell undo` brings them back."""
    memory = open_memory()
    if memory.scopes.persona(name):
        confirm(f"Delete the persona {name} and all its pages?", yes)
    pages = personas.delete(memory, name)
    report(as_json, {"deleted": pages}, f"Deleted {name} and {counted(len(pages), 'page')}.")
