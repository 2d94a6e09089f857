"""`lorewell profile`: separate wikis, such as work and personal."""

import os
import sys
from pathlib import Path
from typing import Annotated

import typer

from lorewell.cli.options import Json, by_default, command_group
from lorewell.cli.output import report, table, tell
from lorewell.client import locations
from lorewell.memory.admin import profiles

app = typer.Typer()
profile = command_group(app, "profile", "Keep separate wikis, such as work and personal.")
Name = Annotated[str, typer.Argument(help="The profile's name.")]


@profile.command("list")
@by_default(profile)
def list_profiles(as_json: Json = False) -> None:
    """List the profiles. A star marks the active one."""
    found = profiles.list_profiles(Path(locations.home()))
    rows = (("*" if p.active else "", p.name, p.folder) for p in found)
    report(as_json, {"profiles": found}, table(rows) or "There are no profiles.")


@profile.command()
def add(
    name: Annotated[str, typer.Argument(help="By default, two words are chosen.")] = "",
    folder: Annotated[Path | None, typer.Option(help="By default, ~/lorewell-NAME.")] = None,
    remote: Annotated[
        str, typer.Option(metavar="URL", help="Clone the wiki at this git URL, and sync with it.")
    ] = "",
    as_json: Json = False,
) -> None:
    """Add a profile, with a new wiki, a folder that you have or a remote's pages."""
    home = Path(locations.home())

    def cloned(root: Path) -> None:
        from lorewell.memory.sync.syncing import clone

        clone(remote, root, home, sys.stdin.isatty())

    added = profiles.add(home, name, folder, cloned if remote else None)
    hint = f"Switch to it with `lorewell profile use {added.name}`."
    report(as_json, added, f"Added {added.name}, in {added.folder}. {hint}")


@profile.command()
def use(
    name: Name,
    running: Annotated[bool, typer.Option("--running", help="Move running sessions too.")] = False,
    as_json: Json = False,
) -> None:
    """Switch to a profile, for new sessions."""
    active = profiles.use(Path(locations.home()), name, running)
    report(as_json, active, f"Using {active.name}, in {active.folder}.")
    if os.environ.get("LOREWELL_WIKI") and locations.wiki() != active.folder:
        tell(f"Where LOREWELL_WIKI is set, as it is here, the wiki is still {locations.wiki()}.")


@profile.command()
def remove(name: Name, as_json: Json = False) -> None:
    """Forget a profile. Its folder stays."""
    removed = profiles.remove(Path(locations.home()), name)
    report(as_json, removed, f"Removed {removed.name}. Its pages are still in {removed.folder}.")
