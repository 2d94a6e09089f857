"""Moving pages, and looking after projects."""

from functools import partial
from typing import Annotated

import typer

from lorewell.cli.opening import open_memory
from lorewell.cli.options import DryRun, Json, Reason, Yes, by_default, command_group
from lorewell.cli.output import confirm, report, table, tell
from lorewell.memory.admin import projects
from lorewell.memory.pages import page_moves
from lorewell.memory.sessions import reassignment
from lorewell.memory.text.plurals import counted
from lorewell_indexer.errors import Invalid

app = typer.Typer()
project_app = command_group(app, "project", "List, rename, merge and group projects.")
_LISTED = 20


@app.command()
def move(
    paths: Annotated[
        list[str] | None,
        typer.Argument(metavar="REF... DEST", help="Pages or folders, then where to."),
    ] = None,
    project: Annotated[str, typer.Option(help="To this project, in place of DEST.")] = "",
    everywhere: Annotated[bool, typer.Option("--global", help="To the global scope.")] = False,
    session: Annotated[
        str, typer.Option(help="Refile this session, or `all`, under --project.")
    ] = "",
    source: Annotated[
        str, typer.Option("--from", help="With `--session all`: whose. By default, this project's.")
    ] = "",
    dry_run: DryRun = False,
    yes: Yes = False,
    reason: Reason = "",
    as_json: Json = False,
) -> None:
    """Rename or move pages or folders, and rewrite the links to them."""
    if source and session.lower() != "all":
        raise Invalid("--from goes with `--session all`.")
    if session:
        if paths or not project:
            raise Invalid("--session takes --project, and no pages.")
        _move_session(session, source, project, dry_run, yes, as_json)
        return
    destination = "" if project or everywhere or not paths else paths.pop()
    if not paths:
        raise Invalid("Say what to move, and where to: a path, --project or --global.")
    plan = page_moves.move(
        open_memory(),
        paths,
        destination,
        scope="global" if everywhere else "",
        project=project,
        dry_run=dry_run,
        reason=reason,
    )
    report_plan(plan, dry_run, as_json)


@project_app.command("list")
@by_default(project_app)
def list_projects(as_json: Json = False) -> None:
    """List the projects. A star marks the current folder's."""
    found = projects.list_projects(open_memory())
    rows = (
        (
            f"{p.name}{'*' if p.current else ''}",
            counted(p.pages, "page"),
            p.workspace,
            ", ".join(p.remotes + p.folders),
        )
        for p in found
    )
    report(as_json, {"projects": found}, table(rows) or "No projects yet.")


@project_app.command()
def rename(name: str, new_name: str, dry_run: DryRun = False, as_json: Json = False) -> None:
    """Rename a project. Its old name keeps working."""
    report_plan(projects.rename_project(open_memory(), name, new_name, dry_run), dry_run, as_json)


@project_app.command()
def merge(name: str, into: str, dry_run: DryRun = False, as_json: Json = False) -> None:
    """Move one project's pages, remotes and guidance into another."""
    report_plan(projects.merge_projects(open_memory(), name, into, dry_run), dry_run, as_json)


@project_app.command()
def group(workspace: str, names: list[str], as_json: Json = False) -> None:
    """Put projects in a workspace, which `search --workspace` covers."""
    projects.set_workspace(open_memory(), workspace, names)
    report(as_json, {"workspace": workspace, "projects": names}, f"Grouped as {workspace}")


@project_app.command()
def ungroup(names: list[str], as_json: Json = False) -> None:
    """Take projects out of their workspace."""
    projects.set_workspace(open_memory(), "", names)
    report(as_json, {"workspace": "", "projects": names}, "Ungrouped")


@project_app.command()
def approve(as_json: Json = False) -> None:
    """Accept the persona or project that this folder's .lorewell.toml claims."""
    memory = open_memory()
    claims = projects.approve_claims(memory)
    lines = [f"Approved {key} {value}" for key, value in claims.items()]
    report(as_json, {"approved": claims}, lines or "Nothing here waits for approval.")


def _move_session(
    session: str, source: str, project: str, dry_run: bool, yes: bool, as_json: bool
) -> None:
    memory = open_memory()
    if session.lower() == "all":
        what = "these sessions"
        refile = partial(reassignment.move_sessions, memory, source)
    else:
        what = "the session"
        refile = partial(reassignment.move_session, memory, session)
    plan = refile(project, dry_run=True)
    if not dry_run:
        tell("\n".join(f"{old} -> {new}" for old, new in plan.moves.items()))
        confirm(f"Refile {what} under {project}?", yes)
        plan = refile(project, dry_run=False)
    report_plan(plan, dry_run, as_json)


def report_plan(plan: page_moves.Plan, dry_run: bool, as_json: bool) -> None:
    moves = [{"from": old, "to": new} for old, new in plan.moves.items()]
    lines = [f"{old} -> {new}" for old, new in plan.moves.items()]
    if dry_run:
        lines += [f"  in {r.path}: {r.old} -> {r.new}" for r in plan.rewrites]
    files = counted(len(moves), "file")
    links = counted(len(plan.rewrites), "link")
    summary = (
        f"Would move {files} and rewrite {links}."
        if dry_run
        else f"Moved {files} and rewrote {links}."
    )
    data = {"moves": moves, "rewrites": plan.rewrites, "dry_run": dry_run, **vars(plan.outcome)}
    data["kept_local"] = plan.kept_local
    if plan.kept_local:
        kept = counted(len(plan.kept_local), "local page")
        summary += f" `sync: false` in the header keeps {kept} on this machine."
    data["warnings"] = plan.warnings
    report(as_json, data, [*(lines if dry_run else lines[:_LISTED]), summary])
    for warning in plan.warnings:
        tell(warning)
