"""Opening the terminal app."""

import typer

from lorewell.cli.commands.indexing import status

app = typer.Typer()


def open_app() -> None:
    status()
