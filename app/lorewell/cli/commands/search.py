"""The options of `lorewell search`."""

from typing import Annotated

import typer

from lorewell.cli.options import Json
from lorewell.cli.searching import run_search

app = typer.Typer()


@app.command()
def search(
    words: Annotated[list[str], typer.Argument(help='What to find. "Quoted phrases" must occur.')],
    all_projects: Annotated[bool, typer.Option("--all", help="Other projects too.")] = False,
    project: Annotated[str, typer.Option(help="This project, not the current one.")] = "",
    workspace: Annotated[str, typer.Option(help="Every project in this workspace.")] = "",
    types: Annotated[list[str] | None, typer.Option("--type", help="Only these types.")] = None,
    tags: Annotated[list[str] | None, typer.Option("--tag", help="Only with these tags.")] = None,
    since: Annotated[str, typer.Option(help="Changed since a date, or within 7d.")] = "",
    until: Annotated[str, typer.Option(help="Changed up to a date.")] = "",
    limit: Annotated[int, typer.Option("--limit", "-n", help="At most this many hits.")] = 10,
    all_words: Annotated[bool, typer.Option("--all-words", help="Every word must occur.")] = False,
    include_expired: Annotated[
        bool, typer.Option("--include-expired", help="Expired pages too.")
    ] = False,
    include_superseded: Annotated[
        bool, typer.Option("--include-superseded", help="Replaced pages too.")
    ] = False,
    archive: Annotated[bool, typer.Option("--archive", help="Search the archive instead.")] = False,
    explain: Annotated[bool, typer.Option("--explain", help="Show each score's parts.")] = False,
    expand: Annotated[bool, typer.Option("--expand", help="Let the LLM reword it too.")] = False,
    as_json: Json = False,
) -> None:
    """Search this project, global and unfiled pages."""
    run_search(dict(locals()))
