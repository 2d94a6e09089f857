"""Team memory, which lives in the repository."""

import shlex
from pathlib import Path
from typing import Annotated

import typer

from lorewell.cli.opening import open_memory, wake_service
from lorewell.cli.options import DryRun, Json, Reason, Yes, by_default, command_group
from lorewell.cli.output import confirm, report, table, tell
from lorewell.cli.reindexing import problem_lines
from lorewell.client import locations
from lorewell.memory.core.index_jobs import team_problems
from lorewell.memory.core.memory import Memory
from lorewell.memory.pages.page_moves import Plan
from lorewell.memory.search.queries import count_pages
from lorewell.memory.search.reach import Reach
from lorewell.memory.settings.config import load_config
from lorewell.memory.team import approving, checking, setting_up, sharing
from lorewell.memory.text.plurals import counted
from lorewell.memory.text.redaction import redactor_for
from lorewell_indexer.wiki.page import plain_lines

app = typer.Typer()
team_app = command_group(app, "team", "Keep a team's pages in this repository.")
Refs = Annotated[list[str], typer.Argument(metavar="REF...", help="Pages, by path, id or name.")]
_NAMED_FILES = 3


@team_app.command("status")
@by_default(team_app)
def show_status(as_json: Json = False) -> None:
    """Show the team's folders here, what waits for approval and what cannot be read."""
    memory = open_memory()
    if memory.team is None:
        data: dict[str, object] = {"folder": None, "read": [], "pages": 0}
        data |= {"waiting": [], "problems": []}
        report(as_json, data, "No team memory here. In a repository, `lorewell team init` adds it.")
        return
    layout = memory.team.layout
    problems = team_problems(memory)
    pages = count_pages(memory, Reach(own=False, include_expired=True, include_superseded=True))
    waiting = [entry.path for entry in approving.waiting(memory)]
    rows = {
        "Folder": layout.folder and layout.top / layout.folder,
        "Also read": ", ".join(layout.read),
        "Pages": f"{pages:,}, under {memory.team.mount}/",
        "Waiting": waiting and f"{len(waiting):,} are only notes until `lorewell team approve`",
    }
    found = {"folder": layout.folder, "read": layout.read, "pages": pages, "waiting": waiting}
    lines = [*table(row for row in rows.items() if row[1]), *problem_lines(problems)]
    report(as_json, found | {"problems": problems}, lines)


@team_app.command()
def init(
    folder: Annotated[
        str, typer.Argument(metavar="[DIR]", help=f"By default, {setting_up.DEFAULT_FOLDER}.")
    ] = "",
    read: Annotated[
        list[str] | None, typer.Option(help="A folder to read as it is, such as docs/adr.")
    ] = None,
    as_json: Json = False,
) -> None:
    """Give this repository a memory folder, named in its .lorewell.toml."""
    done = setting_up.init(open_memory(), folder, read or ())
    also = f", and those of {', '.join(done.read)} are read as they are" if done.read else ""
    lines = [f"The team's pages go in {done.marker.parent / done.folder}{also}."]
    if done.found:
        flags = shlex.join(word for place in done.found for word in ("--read", place))
        lines.append(f"To read what the repository already has: `lorewell team init {flags}`")
    lines.append(f"Next: `lorewell team share REF`, then commit {done.marker.name} and the folder.")
    report(as_json, done, lines)
    for warning in done.warnings:
        tell(warning)


@team_app.command()
def share(refs: Refs, dry_run: DryRun = False, reason: Reason = "", as_json: Json = False) -> None:
    """Move pages into the team's folder, without what tells of you or this machine."""
    memory = open_memory()
    _report_moves(memory, sharing.share(memory, refs, dry_run, reason), dry_run, as_json)


@team_app.command()
def unshare(
    refs: Refs, dry_run: DryRun = False, reason: Reason = "", as_json: Json = False
) -> None:
    """Move pages from the team's folder into your own wiki."""
    memory = open_memory()
    _report_moves(memory, sharing.unshare(memory, refs, dry_run, reason), dry_run, as_json)


@team_app.command()
def approve(
    refs: Annotated[
        list[str] | None, typer.Argument(metavar="[REF]...", help="By default, all that wait.")
    ] = None,
    yes: Yes = False,
    as_json: Json = False,
) -> None:
    """Let a team's rules, pins and guards count as your own, until their text changes."""
    memory = open_memory()
    if pages := approving.chosen(memory, refs or ()):
        for page in () if yes else pages:
            tell(f"==> {page.path}\n{plain_lines(page.text).rstrip()}\n")
        confirm(f"Approve {counted(len(pages), 'page')} as shown?", yes)
        approving.approve(memory, pages)
    paths = [page.path for page in pages]
    report(as_json, {"approved": paths}, [f"Approved {p}" for p in paths] or "Nothing waits.")


@team_app.command()
def unapprove(refs: Refs, as_json: Json = False) -> None:
    """Make a team's pages plain notes again."""
    memory = open_memory()
    approving.approve(memory, pages := approving.chosen(memory, refs), withdraw=True)
    paths = [page.path for page in pages]
    report(as_json, {"unapproved": paths}, [f"{path} is a note again" for path in paths])


@team_app.command()
def check(
    since: Annotated[
        str, typer.Option(metavar="REF", help="Also list pages whose files changed since this.")
    ] = "",
    strict: Annotated[bool, typer.Option("--strict", help="Fail for those pages too.")] = False,
    as_json: Json = False,
) -> None:
    """Check the team's pages, as in CI. It needs no wiki, and exits 1 on a problem."""
    rules = load_config(Path(locations.home())).redaction
    redactor = redactor_for(tuple(rules.patterns), tuple(rules.allow), True)
    found = checking.check(locations.working_folder(), redactor, since)
    lines = [f"{p.path}:{p.line or 1}: {p.rule}: {p.message}" for p in found.problems]
    for page in found.affected:
        more = len(page.files) - _NAMED_FILES
        named = ", ".join(page.files[:_NAMED_FILES]) + (f" and {more} more" if more > 0 else "")
        lines.append(f"{page.path}:1: affected: This branch changed {named}. Does it still hold?")
    summary = f"{counted(found.pages, 'page')}, {counted(len(found.problems), 'problem')}"
    report(
        as_json, found, [*lines, summary + (f", {len(found.affected)} affected" if since else "")]
    )
    if found.problems or (strict and found.affected):
        raise typer.Exit(1)


def _report_moves(memory: Memory, plan: Plan, dry_run: bool, as_json: bool) -> None:
    def shown(path: str) -> str:
        return path.removeprefix(f"{memory.team.mount}/") if memory.team else path

    moves = [{"from": old, "to": new} for old, new in plan.moves.items()]
    data = {"moves": moves, "rewrites": plan.rewrites, "warnings": plan.warnings}
    lines = [f"{shown(old)} -> {shown(new)}" for old, new in plan.moves.items()]
    lines.append(
        "Nothing was moved." if dry_run else "Teammates see this once you commit and push it."
    )
    report(as_json, data | {"dry_run": dry_run, **vars(plan.outcome)}, lines)
    for warning in plan.warnings:
        tell(warning)
    if not dry_run:
        wake_service(memory)
