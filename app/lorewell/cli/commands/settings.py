"""Settings, and the switches that turn memory on and off."""

import json
from pathlib import Path
from typing import Annotated

import typer

from lorewell.cli.opening import open_memory
from lorewell.cli.options import Json, OnlyProject, by_default, command_group
from lorewell.cli.output import report
from lorewell.client import locations
from lorewell.memory.admin import switches
from lorewell.memory.admin.wikis import active_wiki
from lorewell.memory.core.wiki import Wiki
from lorewell.memory.settings import config_edits
from lorewell.memory.settings.config import config_file

app = typer.Typer()
config = command_group(app, "config", "Show and change the settings.")
Key = Annotated[str, typer.Argument(help="A setting, such as lifetime.mid.")]
Here = Annotated[bool, typer.Option("--here", help="Only the current folder's project.")]


@config.command()
@by_default(config)
def show(as_json: Json = False) -> None:
    """Print every setting in force, with what it means."""
    found = config_edits.all_settings(_home())
    meanings = config_edits.meanings()
    lines = [f"# {config_file(_home())}"]
    for key, value in found.items():
        lines += ["", f"# {meanings[key]}", f"{key} = {json.dumps(value, ensure_ascii=False)}"]
    report(as_json, found, lines)


@config.command()
def get(key: Key, as_json: Json = False) -> None:
    """Print one setting."""
    value = config_edits.get(_home(), key)
    report(as_json, {"key": key, "value": value}, [_shown(value)])


@config.command("set")
def set_value(
    key: Key,
    value: Annotated[str, typer.Argument(help="For a list: a, b.")],
    as_json: Json = False,
) -> None:
    """Change one setting. The file's comments stay."""
    stored = config_edits.set_text(_home(), key, value)
    if key == "ignore" and (root := active_wiki(_home())):
        Wiki(root, _home()).remember_ignored()
    report(as_json, {"key": key, "value": stored}, f"{key} = {_shown(stored)}")


@config.command()
def unset(key: Key, as_json: Json = False) -> None:
    """Return one setting to its default."""
    config_edits.unset(_home(), key)
    report(as_json, {"key": key}, f"{key} is no longer set.")


@app.command()
def on(
    here: Here = False,
    project: OnlyProject = "",
    follow: Annotated[
        bool, typer.Option("--follow", help="Let the project follow the global switch.")
    ] = False,
    as_json: Json = False,
) -> None:
    """Turn memory on for agents, everywhere or in one project."""
    _switch("follow" if follow else "on", here or follow, project, as_json)


@app.command()
def off(here: Here = False, project: OnlyProject = "", as_json: Json = False) -> None:
    """Turn memory off for agents, everywhere or in one project. The pages stay."""
    _switch("off", here, project, as_json)


def _switch(position: str, here: bool, project: str, as_json: bool) -> None:
    memory = open_memory()
    if here or project:
        now = switches.switch_project(memory, position, project)
    else:
        now = switches.switch_globally(memory, position == "on")
    lines = [f"Memory is {'on' if now.enabled else 'off'} globally."]
    if now.project:
        why = "follows that" if now.position == "follow" else f"is set to {now.position}"
        lines.append(f"Project {now.project} {why}.")
    report(as_json, now, lines)


def _shown(value: object) -> str:
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)


def _home() -> Path:
    """Settings are reached without the wiki, so that a bad one can always be mended."""
    return Path(locations.home())
