"""What agents are told."""

from pathlib import Path
from typing import Annotated

import typer

from lorewell.cli.opening import open_memory
from lorewell.cli.output import Json, report
from lorewell.memory.briefing import briefing as briefing_text

app = typer.Typer()


@app.command()
def briefing(
    cwd: Annotated[Path, typer.Option(help="The folder that the agent starts in.")] = Path(),
    as_json: Json = False,
) -> None:
    """Show what an agent starting here would be told. Nothing is claimed."""
    text = briefing_text(open_memory().acting(cwd=str(cwd.absolute())))
    report(as_json, {"text": text}, text)
