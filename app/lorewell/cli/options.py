"""The arguments that many commands share, and the groups that commands stand in."""

from collections.abc import Callable
from typing import Annotated, TypeVar

import typer

Command = TypeVar("Command", bound=Callable[..., None])
Json = Annotated[bool, typer.Option("--json", help="Print one JSON value.")]
DryRun = Annotated[bool, typer.Option("--dry-run", help="Show what would change, and stop.")]
Yes = Annotated[bool, typer.Option("--yes", "-y", help="Do not ask first.")]
Ref = Annotated[str, typer.Argument(help="A page's path, id or unambiguous name.")]
Reason = Annotated[str, typer.Option(help="Why, for the history.", show_default=False)]
AllProjects = Annotated[bool, typer.Option("--all", help="Other projects too.")]
OtherProject = Annotated[str, typer.Option(help="This project, not the current one.")]
OnlyProject = Annotated[str, typer.Option(help="Only this project.", show_default=False)]
Expired = Annotated[bool, typer.Option("--include-expired", help="Expired pages too.")]
Superseded = Annotated[bool, typer.Option("--include-superseded", help="Replaced pages too.")]


def command_group(app: typer.Typer, name: str, help: str) -> typer.Typer:
    """Add a command that has subcommands. Alone, it shows its help."""
    app.add_typer(commands := typer.Typer(help=help, no_args_is_help=True), name=name)
    return commands


def by_default(commands: typer.Typer) -> Callable[[Command], Command]:
    """Mark the subcommand that runs, in place of the help, when its group is named alone."""

    def mark(command: Command) -> Command:
        @commands.callback(invoke_without_command=True)
        def alone(context: typer.Context, as_json: Json = False) -> None:
            if context.invoked_subcommand is None:
                command(as_json=as_json)

        commands.info.no_args_is_help = False
        return command

    return mark
