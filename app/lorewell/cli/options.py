"""The arguments that many commands share."""

from typing import Annotated

import typer

Json = Annotated[bool, typer.Option("--json", help="Print one JSON value.")]
DryRun = Annotated[bool, typer.Option("--dry-run", help="Show what would change, and stop.")]
Yes = Annotated[bool, typer.Option("--yes", "-y", help="Do not ask first.")]
Ref = Annotated[str, typer.Argument(help="A page's path, id or unambiguous name.")]
Reason = Annotated[str, typer.Option(help="Why, for the history.", show_default=False)]
