"""The `lorewell` command: its global options, and the one place that turns failures into exits."""

import gc
import importlib
import os
import pkgutil
import sys
from pathlib import Path
from typing import Annotated

import typer

from lorewell import __version__
from lorewell.cli import commands
from lorewell.client import locations
from lorewell_indexer.errors import LorewellError

# The module of each command, so that a run loads only its own. Any other word loads them all.
MODULES = {
    "pages": ("add", "show", "list", "edit", "link"),
    "search": ("search",),
    "indexing": ("init", "index", "status", "model"),
    "service": ("service", "watch"),
    "relocating": ("move", "project"),
    "retiring": ("archive", "restore", "delete", "forget", "erase"),
    "history": ("history", "undo"),
    "agents": ("briefing", "capture"),
    "handoffs": ("handoff",),
    "sessions": ("session", "relocate"),
    "upkeep": ("sweep", "promote", "feedback", "confirm", "lint", "stats", "recent"),
    "tidying": ("similar", "keywords", "merge", "resolve"),
    "inbox": ("inbox",),
    "settings": ("config", "on", "off"),
    "personas": ("persona",),
    "profiles": ("profile",),
    "messages": ("message",),
    "sync": ("sync",),
    "serve": ("serve", "token"),
    "install": ("install", "uninstall", "doctor"),
    "importing": ("import", "export", "bootstrap"),
}
_GLOBAL_VALUES = ("--wiki", "--persona")


def lorewell(
    context: typer.Context,
    wiki: Annotated[Path | None, typer.Option(help="Use this folder as the wiki.")] = None,
    keyword_only: Annotated[bool, typer.Option("--keyword-only", help="Load no model.")] = False,
    persona: Annotated[str, typer.Option(help="Act as this persona.", show_default=False)] = "",
    version: Annotated[bool, typer.Option("--version", help="Print the version.")] = False,
) -> None:
    """Long-term memory for coding agents, kept as a Markdown wiki. Run it alone for the app."""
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
        from lorewell.cli.commands.app import open_app

        open_app()


def build_app(command: str | None = None) -> typer.Typer:
    """With every command, or at least with this one."""
    app = typer.Typer(
        pretty_exceptions_enable=False, context_settings={"help_option_names": ["-h", "--help"]}
    )
    app.callback(invoke_without_command=True)(lorewell)
    names = [module for module, owned in MODULES.items() if command in owned]
    if not names and command != "":
        names = [module.name for module in pkgutil.iter_modules(commands.__path__)]
    for name in names:
        app.add_typer(importlib.import_module(f"{commands.__name__}.{name}").app)
    return app


def main() -> None:
    gc.set_threshold(50_000)  # At the default, collecting is a good part of a command's time.
    try:
        build_app(_command_in(sys.argv[1:]))(prog_name="lorewell")
    except LorewellError as error:
        _fail(str(error))
    except OSError as error:
        where = f" ({error.filename})" if error.filename else ""
        _fail(f"{error.strerror or error}{where}. Fix that and try again.")
    except Exception as error:
        import logging

        from lorewell.memory.logs import log_file, log_to_file

        log_to_file(home := Path(locations.home()))
        logging.getLogger(__name__).exception("A command failed")
        _fail(f"Lorewell hit a fault: {error!r}. Please report it, with {log_file(home)}.")


def _command_in(arguments: list[str]) -> str | None:
    """The command's name; nothing for a bare run; None when all of them are needed."""
    for before, argument in zip(["", *arguments], arguments, strict=False):
        if not argument.startswith("-") and before not in _GLOBAL_VALUES:
            return argument
    asks_for_help = any("help" in a or "completion" in a or a == "-h" for a in arguments)
    return None if asks_for_help or "_LOREWELL_COMPLETE" in os.environ else ""


def _fail(message: str) -> None:
    from lorewell.cli.output import tell

    tell(message)
    sys.exit(1)
