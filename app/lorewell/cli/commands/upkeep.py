"""Lifetimes, feedback, lint and statistics."""

from typing import Annotated

import typer

from lorewell.cli.opening import open_memory, wake_service
from lorewell.cli.options import AllProjects, DryRun, Json, OnlyProject, OtherProject, Reason, Ref
from lorewell.cli.output import report, table, tell
from lorewell.memory.pages import feedback
from lorewell.memory.search import refs
from lorewell.memory.search.reach import Reach
from lorewell.memory.text.plurals import counted
from lorewell.memory.text.times import past_moment, stamp_of
from lorewell.memory.upkeep import lint, statistics, sweeper

app = typer.Typer()


@app.command()
def sweep(dry_run: DryRun = False, as_json: Json = False) -> None:
    """Archive expired pages and faded session pages, and record what use has earned."""
    memory = open_memory()
    swept = sweeper.sweep(memory, dry_run)
    lines = table((fate, path) for fate, paths in swept.by_fate.items() for path in paths)
    outcome = (
        f"{'Would archive' if dry_run else 'Archived'} {counted(len(swept.archived), 'page')}."
    )
    data = {"archived": swept.archived, **swept.by_fate, "dry_run": dry_run}
    report(as_json, data, [*lines, outcome] if lines else "Nothing to sweep.")
    if swept.outcome.change:
        wake_service(memory)


@app.command()
def promote(
    ref: Ref,
    tier: Annotated[str, typer.Option(help="short, mid or long.")] = "long",
    as_json: Json = False,
) -> None:
    """Keep a page for good, or move it to another tier. This clears its expiry."""
    saved = sweeper.promote(open_memory(), ref, tier)
    report(as_json, saved, f"{saved.path} is in the {tier.lower()} tier.")


@app.command("feedback")
def give_feedback(
    ref: Ref,
    verdict: Annotated[str, typer.Argument(help=", ".join(feedback.VERDICTS))],
    reason: Reason = "",
    as_json: Json = False,
) -> None:
    """Say how a page served you. Stale and wrong flag it for review."""
    given = feedback.give(open_memory(), ref, verdict, reason)
    flagged = " It is flagged until you run `lorewell confirm`." if given.flagged else ""
    report(as_json, given, f"Recorded {given.verdict} for {given.path}.{flagged}")


@app.command()
def confirm(
    ref: Ref,
    until: Annotated[str, typer.Option(help="When to check it again: a date, or 90d.")] = "",
    as_json: Json = False,
) -> None:
    """Say that a page still holds, for the code as it is committed now."""
    saved = feedback.confirm(open_memory(), ref, until)
    text = f"Confirmed {saved.path}." if saved.changed else f"{saved.path} was not in doubt."
    report(as_json, saved, text)


@app.command("lint")
def run_lint(
    ref: Annotated[str, typer.Argument(help="One page. Otherwise all.", show_default=False)] = "",
    project: OnlyProject = "",
    summary: Annotated[bool, typer.Option("--summary", help="Only count each rule.")] = False,
    fix: Annotated[bool, typer.Option("--fix", help="Fix what takes no judgement.")] = False,
    llm: Annotated[bool, typer.Option("--llm", help="Have the LLM seek contradictions.")] = False,
    as_json: Json = False,
) -> None:
    """List what is broken, stale, repeated or contradictory."""
    memory = open_memory()
    judged = []
    if llm:
        from lorewell.llm import contradictions

        judged = contradictions.check(memory, project)
    path = refs.resolve(memory, ref) if ref else ""
    findings = lint.about(path, lint.lint(memory, project))
    fixed = lint.fix(memory, findings) if fix else []
    if fixed:
        findings = lint.about(path, lint.lint(memory, project))
    findings += lint.about(path, judged)
    counts = lint.summary(findings)
    lines = [f"{f.path}: fixed {f.rule}: {f.fix.description}" for f in fixed if f.fix]
    lines += (
        table(counts.items()) if summary else [f"{f.path}: {f.rule}: {f.message}" for f in findings]
    )
    data = {"problems": [f.as_json() for f in findings], "summary": counts}
    report(as_json, data | {"fixed": [f.as_json() for f in fixed]}, lines)
    if not as_json:
        fixable = sum(finding.fix is not None for finding in findings)
        tell(
            f"{counted(len(findings), 'problem')}."
            + (f" --fix mends {fixable}." if fixable else "")
        )


@app.command()
def stats(project: OnlyProject = "", as_json: Json = False) -> None:
    """Count the pages by scope, type, tier and state."""
    found = statistics.statistics(open_memory(), project)
    rows = [
        (
            name.replace("_", " "),
            ", ".join(f"{k} {n:,}" for k, n in value.items())
            if isinstance(value, dict)
            else f"{value:,}",
        )
        for name, value in vars(found).items()
        if name == "pages" or (value and name != "most_used")
    ]
    rows += [("most used", f"{used.path} ({used.uses})") for used in found.most_used]
    report(as_json, found, table(rows))


@app.command()
def recent(
    all_projects: AllProjects = False,
    project: OtherProject = "",
    since: Annotated[str, typer.Option(help="Changed since a date, or within 7d.")] = "",
    limit: Annotated[int, typer.Option("--limit", "-n", help="At most this many.")] = 20,
    as_json: Json = False,
) -> None:
    """List the pages that changed last."""
    memory = open_memory()
    start = past_moment(since, memory.now()) if since else None
    pages = [
        {
            "updated": stamp_of(entry.updated),
            "agent": entry.fields.text("agent"),
            "title": entry.title,
            "path": entry.path,
        }
        for entry in statistics.recent(memory, Reach(all_projects, project, since=start), limit)
    ]
    report(as_json, {"pages": pages}, table(list(page.values()) for page in pages))
