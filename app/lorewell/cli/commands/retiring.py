"""Archiving, restoring, deleting, forgetting and erasing."""

from collections.abc import Iterator
from typing import Annotated

import typer

from lorewell.cli.commands.relocating import report_plan
from lorewell.cli.opening import open_memory
from lorewell.cli.options import DryRun, Json, Reason, Ref, Yes
from lorewell.cli.output import confirm, report, table, tell
from lorewell.memory.changes import erasure
from lorewell.memory.core.memory import Memory
from lorewell.memory.pages import removal
from lorewell.memory.sync.remote import holds_erased
from lorewell.memory.text.plurals import counted
from lorewell.memory.text.times import past_moment, stamp_of

app = typer.Typer()
Refs = Annotated[list[str], typer.Argument(metavar="REF...", help="Paths, ids or names.")]


@app.command()
def archive(
    refs: Annotated[
        list[str] | None, typer.Argument(metavar="[REF]...", help="Pages to archive.")
    ] = None,
    listing: Annotated[
        bool, typer.Option("--list", help="List the archive (the default).")
    ] = False,
    stats: Annotated[bool, typer.Option("--stats", help="Count what is in the archive.")] = False,
    purge: Annotated[bool, typer.Option("--purge", help="Delete what is in the archive.")] = False,
    older_than: Annotated[
        str, typer.Option(help="Purge only what came in before a date, or 30d.")
    ] = "",
    reason: Reason = "",
    yes: Yes = False,
    as_json: Json = False,
) -> None:
    """Put pages out of sight, and keep them. With no page: list, count or purge the archive."""
    if bool(refs) + listing + stats + purge > 1:
        raise typer.BadParameter("Give pages, or one of --list, --stats and --purge.")
    memory = open_memory()
    if refs:
        report_plan(removal.archive(memory, refs, reason), False, as_json)
    elif purge:
        _purge(memory, older_than, yes, as_json)
    elif stats:
        found = removal.archive_statistics(memory)
        rows = [*found.by_scope.items(), *found.by_type.items()]
        report(
            as_json, found, [f"{counted(found.pages, 'page')}, {found.bytes:,} bytes", *table(rows)]
        )
    else:
        pages = [
            {"archived": stamp_of(item.since), "title": item.entry.title, "path": item.entry.path}
            for item in removal.archived(memory)
        ]
        report(
            as_json,
            {"pages": pages},
            table(list(p.values()) for p in pages) or "The archive is empty.",
        )


@app.command()
def restore(refs: Refs, as_json: Json = False) -> None:
    """Bring pages back from the archive."""
    report_plan(removal.restore(open_memory(), refs), False, as_json)


@app.command()
def delete(refs: Refs, reason: Reason = "", as_json: Json = False) -> None:
    """Remove the files of pages. History keeps their text, so `undo` brings them back."""
    done = removal.delete(open_memory(), refs, reason)
    lines = (
        f"Archived {p}, as git does not hold it" if kept else f"Deleted {p}"
        for p, kept in done.items()
    )
    archived = [kept for kept in done.values() if kept]
    report(as_json, {"deleted": list(done), "archived": archived}, lines)


@app.command()
def forget(
    pattern: Annotated[
        str, typer.Argument(help="Text in the pages, or a glob on title or path.")
    ] = "",
    project: Annotated[str, typer.Option(help="Only this project's pages.")] = "",
    tier: Annotated[str, typer.Option(help="Only this tier: short, mid or long.")] = "",
    dry_run: DryRun = False,
    yes: Yes = False,
    reason: Reason = "",
    as_json: Json = False,
) -> None:
    """Archive by search rather than by name: every filed page that matches, after showing which."""
    memory = open_memory()
    entries = removal.to_forget(memory, pattern, project, tier.lower())
    paths = [entry.path for entry in entries]
    lines = table((e.title, e.path) for e in entries)
    if dry_run or not entries:
        summary = f"Would archive {counted(len(paths), 'page')}."
        report(as_json, {"pages": paths, "dry_run": dry_run}, [*lines, summary])
        return
    tell("\n".join(lines))
    confirm(f"Archive {counted(len(paths), 'page')}?", yes)
    removal.archive(memory, paths, reason)
    report(as_json, {"pages": paths, "dry_run": False}, f"Archived {counted(len(paths), 'page')}.")


@app.command()
def erase(ref: Ref, dry_run: DryRun = False, yes: Yes = False, as_json: Json = False) -> None:
    """For a leaked secret: remove a page from the wiki, history and captured events. No undo."""
    memory = open_memory()
    planned = erasure.preview(memory, ref)
    lines = [f"This erases {planned.path}, and cannot be undone. It removes:"]
    lines += [f"  - {part}" for part in _going(planned)]
    lines += ["It cannot reach:", *(f"  - {place}" for place in erasure.OUT_OF_REACH)]
    lines.append("If the page held a secret, change that secret.")
    if dry_run:
        report(as_json, planned, [*lines, *_staying(planned)])
        return
    tell("\n".join(lines))
    confirm("Erase it?", yes)
    erased = erasure.erase(memory, planned.path)
    report(as_json, erased, [f"Erased {erased.path}", *_staying(erased)])
    if holds_erased(memory.wiki):
        tell("The remote still has it. Next: `lorewell sync --erased drop`.")


def _going(erased: erasure.Erased) -> Iterator[str]:
    yield f"the page, with {counted(erased.versions, 'version')} in git"
    yield from (f"its past as {path}" for path in erased.paths if path != erased.path)
    yield from (f"{path}, which came of it" for path in erased.proposals)
    yield from (f"its text in {path}" for path in erased.sessions)
    if erased.events:
        yield counted(erased.events, "captured event")


def _staying(erased: erasure.Erased) -> Iterator[str]:
    yield from (f"Some of its text is also in {path}" for path in erased.repeated_in)
    for path in erased.repeated_in_history:
        yield f"Some of its text is also in the history of {path}"


def _purge(memory: Memory, older_than: str, yes: bool, as_json: bool) -> None:
    age = memory.now() - past_moment(older_than, memory.now()) if older_than else 0
    if paths := removal.purge_archive(memory, age, dry_run=True):
        tell("\n".join(paths))
        confirm(f"Delete {counted(len(paths), 'archived page')}?", yes)
        paths = removal.purge_archive(memory, age)
    report(as_json, {"purged": paths}, f"Purged {counted(len(paths), 'page')}.")
