"""What agents are told, and what is captured from them."""

from pathlib import Path
from typing import Annotated

import typer

from lorewell.cli.opening import open_memory
from lorewell.cli.options import Json, command_group
from lorewell.cli.output import report, table, tell
from lorewell.memory.admin.switches import is_on
from lorewell.memory.briefing.briefing import preview
from lorewell.memory.sessions.capture_policy import Policy, Verdict, set_capture
from lorewell_indexer.errors import NotFound

app = typer.Typer()
capture_app = command_group(app, "capture", "Control what is captured from agents.")
Project = Annotated[str, typer.Option(help="This project, in place of the current folder's.")]


@app.command()
def briefing(
    cwd: Annotated[Path, typer.Option(help="The folder that the agent starts in.")] = Path(),
    prompt: Annotated[str, typer.Option(help="Add what this prompt would recall.")] = "",
    explain: Annotated[bool, typer.Option("--explain", help="Say why each page is given.")] = False,
    as_json: Json = False,
) -> None:
    """Show what an agent starting here would be told. Nothing is claimed."""
    if not cwd.is_dir():
        raise NotFound(f"{cwd} is not a folder. Name the one that the agent starts in.")
    memory = open_memory().acting(cwd=str(cwd.resolve()))
    told = preview(memory, prompt)
    pages = [{"path": p.entry.path, "title": p.entry.title, "reason": p.reason} for p in told.pages]
    reasons = ["", *table((page["path"], page["reason"]) for page in pages)] if explain else []
    report(as_json, {"text": told.text, "pages": pages}, [told.text, *reasons] if told.text else "")
    if not told.text and not as_json:
        tell("There is nothing to tell yet." if is_on(memory) else "Memory is off here.")


@capture_app.command()
def check(path: Annotated[str, typer.Argument(help="A file.")], as_json: Json = False) -> None:
    """Say whether an agent's use of a file is captured, and which rule decides it."""
    memory = open_memory()
    policy = Policy(memory)
    verdict = policy.check(path) if is_on(memory) else Verdict(False, "memory is off")
    outcome = "is captured" if verdict.captured else "is ignored"
    source = f" ({verdict.source})" if verdict.source else ""
    data = {"path": policy.absolute(path), **vars(verdict)}
    report(as_json, data, f"{path} {outcome}: {verdict.reason}{source}.")


@capture_app.command()
def on(project: Project = "", as_json: Json = False) -> None:
    """Capture this project's sessions again."""
    _switch(True, project, as_json)


@capture_app.command()
def off(project: Project = "", as_json: Json = False) -> None:
    """Stop capturing this project's sessions. Briefing and recall go on."""
    _switch(False, project, as_json)


def _switch(position: bool, project: str, as_json: bool) -> None:
    memory = open_memory()
    name = set_capture(memory, position, project)
    text = f"Capture is {'on' if position else 'off'} for {name}."
    report(as_json, {"project": name, "capture": position}, text)
    if position and not (verdict := Policy(memory).switch()).captured:
        tell(f"In this folder it stays off, because of {verdict.source}.")
