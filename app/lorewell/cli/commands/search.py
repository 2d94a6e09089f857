"""The options of `lorewell search`."""

import time
from typing import Annotated

import typer

from lorewell.cli import shortcuts
from lorewell.cli.options import AllProjects, Expired, Json, OtherProject, Superseded
from lorewell.memory.text.times import past_moment, stamp_of

app = typer.Typer()


@app.command()
def search(
    words: Annotated[list[str], typer.Argument(help='What to find. "Quoted phrases" must occur.')],
    all_projects: AllProjects = False,
    project: OtherProject = "",
    workspace: Annotated[str, typer.Option(help="Every project in this workspace.")] = "",
    types: Annotated[list[str] | None, typer.Option("--type", help="Only these types.")] = None,
    tags: Annotated[list[str] | None, typer.Option("--tag", help="Only with these tags.")] = None,
    since: Annotated[str, typer.Option(help="Changed since a date, or within 7d.")] = "",
    until: Annotated[str, typer.Option(help="Changed up to a date.")] = "",
    limit: Annotated[int, typer.Option("--limit", "-n", help="At most this many hits.")] = 10,
    all_words: Annotated[bool, typer.Option("--all-words", help="Every word must occur.")] = False,
    include_expired: Expired = False,
    include_superseded: Superseded = False,
    archive: Annotated[bool, typer.Option("--archive", help="Search the archive instead.")] = False,
    explain: Annotated[bool, typer.Option("--explain", help="Show each score's parts.")] = False,
    expand: Annotated[bool, typer.Option("--expand", help="Let the LLM reword it too.")] = False,
    as_json: Json = False,
) -> None:
    """Search this project, global and unfiled pages."""
    # The service may run in another time zone.
    since = since and stamp_of(past_moment(since, time.time()))
    until = until and stamp_of(past_moment(until, time.time(), end_of_day=True))
    shortcuts.run("search", dict(locals()))
