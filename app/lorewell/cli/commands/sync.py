"""Syncing with a git remote."""

import sys
from enum import StrEnum
from functools import partial
from typing import Annotated

import typer

from lorewell.cli.opening import has_terminal, open_memory, wake_service
from lorewell.cli.options import Json, Yes
from lorewell.cli.output import confirm, report, tell
from lorewell.memory.changes.health import pushed_problem
from lorewell.memory.core.index_jobs import closed_folders
from lorewell.memory.core.memory import Memory
from lorewell.memory.sync.outgoing import Outgoing, by_folder, outgoing
from lorewell.memory.sync.remote import known_remote
from lorewell.memory.text.plurals import counted, listed
from lorewell_indexer.errors import Invalid

app = typer.Typer()


class Erased(StrEnum):
    drop = "drop"
    keep = "keep"


@app.command()
def sync(
    remote: Annotated[
        str | None, typer.Option(metavar="URL", help="Set the git remote first.")
    ] = None,
    pull_only: Annotated[bool, typer.Option("--pull-only", help="Push nothing.")] = False,
    push_only: Annotated[bool, typer.Option("--push-only", help="Bring nothing in.")] = False,
    erased: Annotated[
        Erased | None,
        typer.Option(case_sensitive=False, help="What to do with a page erased on one side."),
    ] = None,
    disconnect: Annotated[
        bool, typer.Option("--disconnect", help="Forget the remote, and stop syncing.")
    ] = False,
    dry_run: Annotated[
        bool, typer.Option("--dry-run", help="List the pages that sync, and do nothing.")
    ] = False,
    yes: Yes = False,
    as_json: Json = False,
) -> None:
    """Merge in what other machines changed, and push what changed here."""
    from lorewell.memory.sync import syncing
    from lorewell.memory.sync.remote import checked_url, forget_remote
    from lorewell.memory.sync.working_tree import RemoteLoss

    memory = open_memory()
    if disconnect:
        if remote or pull_only or push_only or erased or dry_run:
            raise Invalid("--disconnect goes with no other option. Give it alone.")
        forget_remote(memory.wiki)
        report(as_json, {"remote": None}, "This wiki no longer syncs. Its pages are unchanged.")
        return
    url = "" if remote is None else checked_url(remote, memory.caller.cwd)
    if dry_run:
        found = outgoing(memory.wiki)
        report(as_json, found, [*found.shared, _summary(found)])
        return
    known = known_remote(memory.wiki)
    is_first = bool(url) if known is None else not known.synced or url not in ("", known.url)
    if is_first and not pull_only:
        tell(_summary(outgoing(memory.wiki)))
        tell("`lorewell sync --dry-run` lists them. What a .gitignore matches stays here.")
        confirm("Push them?", yes or not has_terminal())
    run = partial(
        syncing.sync,
        memory,
        url,
        pull_only=pull_only,
        push_only=push_only,
        erased="" if erased is None else "drop" if erased is Erased.drop else "keep",
        interactive=sys.stdin.isatty(),
    )
    try:
        synced = run(accepts_loss=yes)
    except RemoteLoss as loss:
        if not has_terminal():
            raise
        confirm(f"{loss.cause}. Go ahead?", yes)
        synced = run(accepts_loss=True)
    moved = f"Pulled {counted(synced.pulled, 'change')} and pushed {synced.pushed:,}"
    lines = [f"{moved if synced.pulled or synced.pushed else 'Up to date'}: {synced.remote}"]
    lines += [f"Conflict in {c.path}: this machine's version is {c.copy}" for c in synced.conflicts]
    if synced.dropped:
        lines.append("What was erased is now gone from this machine and from the remote's history.")
    if synced.conflicts:
        lines.append("Both versions are kept. Choose with `lorewell inbox`.")
    report(as_json, synced, lines)
    _warn(memory, synced.withheld)
    if not (pull_only or push_only):
        wake_service(memory)


def _summary(found: Outgoing) -> str:
    folders = listed((f"{name} {count:,}" for name, count in by_folder(found.shared).items()), 20)
    text = f"To the remote, with their history: {counted(len(found.shared), 'page')} ({folders})."
    if found.local:
        places = listed(by_folder(found.local), 20)
        text += f"\nStaying on this machine: {counted(len(found.local), 'page')} (in {places})."
    return text


def _warn(memory: Memory, withheld: list[str]) -> None:
    """Name what did not sync as the person might expect."""
    if withheld:
        tell(f"Kept on this machine, and taken out of what was pushed: {listed(withheld)}.")
    if closed := closed_folders(memory):
        tell(f"Not synced, as it cannot be read: {listed(closed)}.")
    if problem := pushed_problem(memory.wiki):
        tell(f"{problem.message} {problem.advice}")
