"""Captured sessions, and refiling what was done in throwaway folders."""

from typing import Annotated

import typer

from lorewell.cli.commands.relocating import report_plan
from lorewell.cli.opening import open_memory
from lorewell.cli.options import DryRun, Json, Yes, by_default, command_group
from lorewell.cli.output import confirm, report, table, tell
from lorewell.memory.core.memory import Memory
from lorewell.memory.sessions import listing, reassignment, session_pages, session_store
from lorewell.memory.sessions.injection_log import list_injections
from lorewell.memory.sessions.liveness import is_over
from lorewell.memory.sessions.session_store import Session
from lorewell.memory.text.agent_text import ago
from lorewell.memory.text.plurals import counted
from lorewell.memory.text.times import local_time, stamp_of

app = typer.Typer()
session_app = command_group(app, "session", "See what agents did, and what they were told.")


@session_app.command("list")
@by_default(session_app)
def list_sessions(
    everywhere: Annotated[bool, typer.Option("--all", help="Of every project.")] = False,
    limit: Annotated[int, typer.Option(min=1)] = 20,
    as_json: Json = False,
) -> None:
    """List this project's sessions, captured or imported, latest first."""
    memory = open_memory()
    found = listing.list_sessions(memory, everywhere, limit)
    data = [_data(memory, session) for session in found]
    rows = (
        (s.id, s.agent, s.project or "-", ago(memory.now() - s.last), about["title"])
        for s, about in zip(found, data, strict=True)
    )
    report(as_json, {"sessions": data}, table(rows) or "There is no session here yet.")


@session_app.command()
def show(
    session_id: Annotated[str, typer.Argument(metavar="SESSION", help="Its id, or either end.")],
    as_json: Json = False,
) -> None:
    """Show a session's turns, and each page that it was given with the reason."""
    memory = open_memory()
    session = listing.find_session(memory, session_id)
    given = list_injections(memory, session.id, limit=-1)[::-1]
    data = _data(memory, session)
    for key, items in (("events", session_store.events(memory, session.id)), ("injections", given)):
        data[key] = [vars(item) | {"time": stamp_of(item.time)} for item in items]
    lines = [
        f"{session.agent} in {session.folder}, from {local_time(stamp_of(session.started))}",
        "",
    ]
    lines.append(session_pages.digest(memory, session) or "Nothing was captured.\n")
    rows = table((item.trigger, item.path, item.reason) for item in given)
    report(as_json, data, lines + (["Pages given:", *rows] if given else []))


@app.command()
def relocate(dry_run: DryRun = False, yes: Yes = False, as_json: Json = False) -> None:
    """Move pages written in throwaway folders to the project that the work mostly touched."""
    memory = open_memory()
    plan = reassignment.relocate(memory, dry_run=True)
    if plan.moves and not dry_run:
        if not yes:
            tell("\n".join(f"{old} -> {new}" for old, new in plan.moves.items()))
        confirm(f"Move {counted(len(plan.moves), 'file')}?", yes)
        plan = reassignment.relocate(memory)
    report_plan(plan, dry_run, as_json)


def _data(memory: Memory, session: Session) -> dict[str, object]:
    page = next(reversed(listing.pages_of(memory, session.id)), None)
    return {
        **{key: getattr(session, key) for key in ("id", "agent", "model", "project", "folder")},
        "title": session_pages.title_of(memory, session),
        "started": stamp_of(session.started),
        "last": stamp_of(session.last),
        "running": not is_over(session, memory.now()),
        "path": page and page.path,
    }
