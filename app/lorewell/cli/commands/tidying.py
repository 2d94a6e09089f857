"""Similar pages, keywords, merging and resolving."""

import shlex
from typing import Annotated

import typer

from lorewell.cli.opening import open_memory, text_or_stdin, wake_service
from lorewell.cli.options import AllProjects, Json, Reason, Ref, Yes
from lorewell.cli.output import confirm, report, table, tell
from lorewell.memory.core.memory import Memory
from lorewell.memory.pages import merges
from lorewell.memory.pages.updates import Stale
from lorewell.memory.search import keywords, reader, similar
from lorewell.memory.search.reach import Reach

app = typer.Typer()
Limit = Annotated[int, typer.Option("--limit", "-n", help="At most this many.")]


@app.command("similar")
def list_similar(
    ref: Ref,
    all_projects: AllProjects = False,
    limit: Limit = 10,
    as_json: Json = False,
) -> None:
    """List the pages most like one: by meaning with the model, else by keywords."""
    found = similar.similar(open_memory(), ref, limit, Reach(all=True) if all_projects else None)
    rows = (
        (f"{s.score:.2f}", s.entry.title, s.entry.path, "duplicate" if s.duplicate else "")
        for s in found
    )
    report(as_json, {"pages": [s.as_json() for s in found]}, table(rows) or "No page is like it.")


@app.command("keywords")
def list_keywords(ref: Ref, limit: Limit = 10, as_json: Json = False) -> None:
    """List the words that tell a page from the others."""
    words = keywords.keywords(open_memory(), ref, limit)
    report(as_json, {"keywords": words}, words)


@app.command()
def merge(
    refs: Annotated[
        list[str] | None, typer.Argument(metavar="[REF]...", help="The first takes in the rest.")
    ] = None,
    title: Annotated[str, typer.Option(help="The merged page's title.")] = "",
    body: Annotated[str | None, typer.Option(help="Its text, or -, in place of theirs.")] = None,
    revisions: Annotated[
        list[str] | None, typer.Option("--revision", help="Each page's, in order, as you read it.")
    ] = None,
    suggest: Annotated[bool, typer.Option("--suggest", help="List what could be merged.")] = False,
    project: Annotated[str, typer.Option(help="Suggest only in this project.")] = "",
    tag: Annotated[str, typer.Option(help="Suggest only with this tag.")] = "",
    llm: Annotated[bool, typer.Option("--llm", help="Have the LLM write the text.")] = False,
    yes: Yes = False,
    reason: Reason = "",
    as_json: Json = False,
) -> None:
    """Make one page of several. With no page, suggest which."""
    if refs and (suggest or project or tag):
        raise typer.BadParameter("--suggest, --project and --tag take no pages.")
    if revisions and len(revisions) != len(refs or ()):
        raise typer.BadParameter("Give one --revision for each page, in the same order.")
    if llm and (body is not None or not refs):
        raise typer.BadParameter("--llm takes the pages to merge, and no --body.")
    body = body and text_or_stdin(body)
    memory = open_memory()
    if not refs:
        found = merges.suggestions(memory, project, tag)
        lines = [
            f"{s.scope}, {s.reason}:\n  lorewell merge {shlex.join(s.revisions)}" for s in found
        ]
        report(as_json, {"suggestions": found}, lines or "Nothing to merge.")
        return
    seen = dict(zip(refs, revisions or (), strict=False))
    if llm:
        _merge_by_llm(memory, refs, seen, title, reason, yes, as_json)
        return
    saved = merges.merge(memory, refs, title=title, body=body, revisions=seen, reason=reason)
    report(as_json, saved, f"Merged into {saved.path}, revision {saved.revision}")
    wake_service(memory)


def _merge_by_llm(
    memory: Memory,
    refs: list[str],
    seen: dict[str, str],
    title: str,
    reason: str,
    yes: bool,
    as_json: bool,
) -> None:
    from lorewell.llm import summaries

    for ref, revision in seen.items():
        if (page := reader.show(memory, ref).page).revision != revision.strip().lower():
            raise Stale(page.path, page.revision)
    summary = summaries.merge_summary(memory, refs)
    tell(summary.body)
    confirm("Merge the pages with this text?", yes)
    learned = summaries.merge_with(memory, summary, title, reason)
    report(as_json, learned, learned.lines())
    wake_service(memory)


@app.command()
def resolve(winner: Ref, loser: Ref, reason: Reason = "", as_json: Json = False) -> None:
    """Settle a contradiction: the winner supersedes the loser."""
    memory = open_memory()
    saved = merges.resolve(memory, winner, loser, reason)
    report(as_json, saved, f"{saved.path} stands. The other is kept, and no longer recalled.")
    wake_service(memory)
