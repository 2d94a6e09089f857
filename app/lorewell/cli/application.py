"""Puts the commands together under `lorewell`, with its global options."""

import importlib
import os
from pathlib import Path
from typing import Annotated, Any

import typer
from typer.core import TyperGroup, TyperOption

from lorewell import __version__
from lorewell.memory.text.data_files import table_beside

# Each command's section in the manual page, and its module in `cli.commands`.
COMMANDS = {
    command: (section, module)
    for section, modules in table_beside(__file__).items()
    for module, commands in modules.items()
    for command in commands.split()
}
_IN_HELP = ("Every day", "Setting up")
_OPENING = """\
Usage: lorewell [--wiki DIR] [--persona NAME] [--keyword-only] [COMMAND]
Long-term memory for coding agents, as a Markdown wiki. Alone, it opens the app."""
_CLOSING = "`lorewell man` has every command. `lorewell COMMAND --help` explains one."
_GLOBAL_VALUES = ("--wiki", "--persona")


class _InSections(TyperGroup):
    def make_context(self, *arguments: Any, **options: Any) -> Any:
        _leave_flags_plain(self, typer.Context(self, **self.context_settings))
        return super().make_context(*arguments, **options)

    def list_commands(self, ctx: Any) -> list[str]:
        return sorted(self.commands, key=list(COMMANDS).index)

    def format_help(self, ctx: Any, formatter: Any) -> None:
        """One screen: the daily commands, those for setting up, and where to find the rest."""
        lines = [_OPENING]
        for section in _IN_HELP:
            lines += ["", section]
            names = (name for name, (own, _) in COMMANDS.items() if own == section)
            lines += (f"  {name:10}{self._summary(name)}" for name in names)
        formatter.write("\n".join([*lines, "", _CLOSING]))

    def _summary(self, name: str) -> str:
        return (self.commands[name].help or "").partition("\n")[0]


def _leave_flags_plain(command: Any, context: Any) -> None:
    """Typer's help puts `<bool>` after a flag, as if it took a value."""
    for parameter in command.get_params(context):
        if isinstance(parameter, TyperOption) and parameter.is_flag:
            parameter.metavar = ""
    if isinstance(command, TyperGroup):
        for below in command.commands.values():
            _leave_flags_plain(below, context)


def lorewell(
    context: typer.Context,
    wiki: Annotated[Path | None, typer.Option(help="Use this folder as the wiki.")] = None,
    keyword_only: Annotated[bool, typer.Option("--keyword-only", help="Load no model.")] = False,
    persona: Annotated[str, typer.Option(help="Act as this persona.", show_default=False)] = "",
    version: Annotated[bool, typer.Option("--version", help="Print the version.")] = False,
) -> None:
    """Long-term memory for coding agents, kept as a Markdown wiki. Run it alone for the app.

    New here? Run `lorewell install`.
    """
    if version:
        print(f"lorewell {__version__}")
        raise typer.Exit
    # Through the environment, these also reach the service and any child.
    given = {
        "WIKI": wiki and wiki.absolute(),
        "KEYWORD_ONLY": int(keyword_only),
        "PERSONA": persona,
    }
    os.environ.update({f"LOREWELL_{name}": str(value) for name, value in given.items() if value})
    if context.invoked_subcommand is None:
        from lorewell.cli.no_command import open_app

        open_app()


def build_app(arguments: list[str] | None = None) -> typer.Typer:
    """With every command, or with only those that a run with these arguments needs."""
    app = typer.Typer(
        cls=_InSections,
        pretty_exceptions_enable=False,
        context_settings={"help_option_names": ["-h", "--help"]},
    )
    app.callback(invoke_without_command=True)(lorewell)
    needed = COMMANDS if arguments is None else _needed(arguments)
    for module in dict.fromkeys(COMMANDS[command][1] for command in needed):
        app.add_typer(importlib.import_module(f"lorewell.cli.commands.{module}").app)
    return app


def _needed(arguments: list[str]) -> list[str]:
    for before, argument in zip(["", *arguments], arguments, strict=False):
        if argument in ("-h", "--help"):
            break
        if not argument.startswith("-") and before not in _GLOBAL_VALUES:
            is_alone = argument in COMMANDS and argument != "man"
            return [argument] if is_alone else list(COMMANDS)
    else:
        return list(COMMANDS) if "_LOREWELL_COMPLETE" in os.environ else []
    return list(COMMANDS)
