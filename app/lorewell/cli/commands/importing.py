"""Moving in and out: importing, bootstrapping and exporting."""

import sys
from collections import defaultdict
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from lorewell.cli.opening import has_terminal, open_memory, wake_service
from lorewell.cli.options import DryRun, Json, Yes
from lorewell.cli.output import confirm, progress, report, tell
from lorewell.memory.core.caller import ALL_PERSONAS
from lorewell.memory.core.memory import Memory
from lorewell.memory.pages import exports
from lorewell.memory.text.plurals import counted
from lorewell_indexer.errors import Invalid, LorewellError

if TYPE_CHECKING:
    from lorewell.importers.records import Report

app = typer.Typer()
_FORMATS = (
    "Stores: ai-memory, agent-memory-git, ai-memory-mcp, aide, kiki, basic-memory, claude-mem, "
    "mcp-memory, mem0, markdown, claude, codex, gemini, lorewell. Conversations: chatgpt, "
    "claude-ai, slack, claude-sessions, codex-sessions, gemini-sessions, opencode-sessions, "
    "copilot-sessions. With none, lists the stores on this machine and in this repository."
)
_LISTED = 10


@app.command("import")
def import_pages(
    format: Annotated[str, typer.Argument(help=_FORMATS, show_default=False)] = "",
    path: Annotated[list[Path] | None, typer.Argument(help="Folders, files or zips.")] = None,
    project: Annotated[str, typer.Option(help="File everything under this project.")] = "",
    everywhere: Annotated[bool, typer.Option("--global", help="File everything globally.")] = False,
    corrections: Annotated[
        list[str] | None,
        typer.Option("--map", metavar="FOLDER=PROJECT", help="Where a lost folder's sessions go."),
    ] = None,
    keep_secrets: Annotated[bool, typer.Option("--keep-secrets", help="Do not redact.")] = False,
    dry_run: DryRun = False,
    yes: Yes = False,
    as_json: Json = False,
) -> None:
    """Bring in another tool's memory, or past conversations."""
    from lorewell.cli.past_sessions import reviewer
    from lorewell.importers.discovery import found_stores
    from lorewell.importers.importing import import_store
    from lorewell.importers.records import Home
    from lorewell.tuning import limit_heaps

    if not format:
        stores = found_stores()
        lines = [f"{s.command}    # {s.title}, in {s.path}" for s in stores]
        report(as_json, {"stores": stores}, lines or "No store was found. See --help for formats.")
        return
    if project and everywhere:
        raise Invalid("Pages are either global or in a project. Choose one.")
    home = Home(project) if project or everywhere else None
    limit_heaps(1)  # Each batch is indexed on new threads.
    memory = open_memory().acting(redacts=not keep_secrets)
    if format.lower() == "lorewell" and not (dry_run or yes):
        diffs = import_store(memory, format, path, True, home=home).diffs
        if diffs:
            tell("\n".join(diffs.values()))
            confirm(f"Update {counted(len(diffs), 'page')}?", yes)
    asks = has_terminal() and not (yes or dry_run or as_json)
    with progress("Importing") as update:
        review = reviewer(corrections or (), asks)
        outcome = import_store(memory, format, path, dry_run, update, home, review)
    _report(memory, outcome, dry_run, as_json, are_sessions=format.lower().endswith("-sessions"))
    if outcome.interrupted:
        raise LorewellError("It was interrupted. Run it again for the rest.")


@app.command()
def bootstrap(
    budget: Annotated[int, typer.Option(min=1, help="The most characters to keep.")] = 60_000,
    llm: Annotated[bool, typer.Option("--llm", help="Also have the LLM distil them.")] = False,
    dry_run: DryRun = False,
    as_json: Json = False,
) -> None:
    """Seed this project from its README, docs, rule files and git log."""
    from lorewell.importers.bootstrap import bootstrap as seed
    from lorewell.importers.repository import gather

    memory = open_memory()
    outcome = seed(memory, budget, dry_run)
    if dry_run or not llm:
        _report(memory, outcome, dry_run, as_json)
        return
    from lorewell.llm.distilling import distil

    if not as_json:  # First, as the seeding stands even if the LLM fails.
        _report(memory, outcome, dry_run, as_json)
    parts = gather(memory, budget).parts
    learned = distil(memory.next_request(), {part.key: part.text for part in parts})
    report(as_json, asdict(outcome) | {"distilled": learned}, learned.lines())
    wake_service(memory)


@app.command()
def export(
    ref: Annotated[str, typer.Argument(help="One page. Otherwise the whole wiki.")] = "",
    project: Annotated[str, typer.Option(help="Only this project.")] = "",
    shared: Annotated[bool, typer.Option("--global", help="Only the global pages.")] = False,
    form: Annotated[Literal["json", "markdown"], typer.Option("--format")] = "json",
    output: Annotated[
        Path | None, typer.Option("--output", "-o", help="A new file, or a folder for Markdown.")
    ] = None,
    as_json: Json = False,
) -> None:
    """Write pages out as JSON or Markdown, which `import lorewell` reads back."""
    if form == "markdown" and output is None and (as_json or not ref):
        raise Invalid("Say where the Markdown goes, with --output.")
    memory = open_memory()
    if not memory.persona:  # A backup must not leave the personas out.
        memory = memory.acting(persona=ALL_PERSONAS)
    paths = exports.chosen_paths(memory, ref, project, shared)
    pieces = (piece.encode() for piece in exports.as_json(memory, paths))
    if form == "markdown" and ref:
        pieces = (exports.as_markdown_page(memory, path) for path in paths)
    if output is None:
        sys.stdout.buffer.writelines(pieces)
        return
    if form == "markdown" and not ref:
        exports.write_folder(memory, paths, output)
    else:
        exports.check_destination(memory, output)
        with output.open("xb") as stream:
            stream.writelines(pieces)
    data = {"files": len(paths), "output": output}
    report(as_json, data, f"Exported {counted(len(paths), 'file')} to {output}")


def _report(
    memory: Memory, outcome: "Report", dry_run: bool, as_json: bool, are_sessions: bool = False
) -> None:
    from lorewell.cli.past_sessions import grouping_lines, summary_lines
    from lorewell.importers.findings import findings

    lines = list(outcome.diffs.values()) if dry_run else []
    lines += grouping_lines(outcome.groups)
    skipped = defaultdict(list)
    for skip in outcome.skipped:
        skipped[skip.reason].append(skip.item)
    has_summary = are_sessions and not dry_run
    groups = {} if has_summary else {"Added": outcome.added, "Updated": outcome.updated}
    groups |= {f"Skipped, as {reason}": items for reason, items in skipped.items()}
    for heading, items in groups.items():
        if items:
            lines += [f"{heading}:", *(f"  {item}" for item in items[:_LISTED])]
        if len(items) > _LISTED:
            lines.append(f"  and {len(items) - _LISTED:,} more; --json lists all")
    lines.append(
        f"{len(outcome.added):,} added, {len(outcome.updated):,} updated, "
        f"{outcome.unchanged:,} unchanged, {len(outcome.skipped):,} skipped."
    )
    if outcome.redactions:
        lines.append(f"{counted(outcome.redactions, 'secret')} redacted.")
    if dry_run:
        lines.append("This was a dry run: nothing was written.")
    elif outcome.change:
        lines.append(f"`lorewell undo {outcome.change}` takes it back.")
        wake_service(memory)
    if outcome.groups and dry_run:
        lines.append("To file a folder elsewhere, import with --map FOLDER=PROJECT.")
    if has_summary:
        lines += summary_lines(findings(memory, outcome.added + outcome.updated, outcome.learned))
    if outcome.learned:
        lines += ["", "Keep, reword or drop what was learned with `lorewell inbox`."]
    report(as_json, outcome, lines)
