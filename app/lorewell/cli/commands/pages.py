"""Adding, showing, listing, editing and linking pages."""

import sys
from typing import Annotated, Literal

import typer

from lorewell.cli import shortcuts
from lorewell.cli.opening import open_memory, text_or_stdin, wake_service
from lorewell.cli.options import AllProjects, Expired, Json, OtherProject, Reason, Ref, Superseded
from lorewell.cli.output import report, table
from lorewell.memory.core.memory import Memory
from lorewell.memory.learning import remembering
from lorewell.memory.pages import relations, updates
from lorewell.memory.pages.external_editor import edit_in_editor
from lorewell.memory.search import queries
from lorewell.memory.search.reach import Reach
from lorewell.service.commands import answer_saved, header_pairs
from lorewell_indexer.errors import Invalid
from lorewell_indexer.wiki.mounts import is_mounted

app = typer.Typer()
Several = list[str] | None
KeepSecrets = Annotated[bool, typer.Option("--keep-secrets", help="Do not redact the text.")]
Sets = Annotated[Several, typer.Option("--set", metavar="KEY=VALUE", help="Set a header key.")]


@app.command()
def add(
    body: Annotated[str, typer.Argument(help="The page's text, or - for standard input.")],
    title: Annotated[str, typer.Option(help="What the page says, in a line.")],
    page_type: Annotated[str, typer.Option("--type", help="Such as decision or gotcha.")] = "",
    project: OtherProject = "",
    everywhere: Annotated[bool, typer.Option("--global", help="For every project.")] = False,
    team: Annotated[bool, typer.Option("--team", help="In the repository's folder.")] = False,
    tags: Annotated[Several, typer.Option("--tag", help="A tag.")] = None,
    files: Annotated[Several, typer.Option(help="A glob of the code that it is about.")] = None,
    expires: Annotated[str, typer.Option(help="A date, a timestamp or a duration (7d).")] = "",
    tier: Annotated[str, typer.Option(help="short, mid or long.")] = "",
    supersedes: Annotated[Several, typer.Option(help="A page that it replaces.")] = None,
    pin: Annotated[bool, typer.Option("--pin", help="Put it first in briefings.")] = False,
    sets: Sets = None,
    reason: Reason = "",
    keep_secrets: KeepSecrets = False,
    as_json: Json = False,
) -> None:
    """Add a page to the current folder's project."""
    shortcuts.run("add", dict(locals()))


@app.command()
def remember(
    words: Annotated[
        list[str], typer.Argument(metavar="TEXT", help="A sentence, or - for standard input.")
    ],
    project: OtherProject = "",
    everywhere: Annotated[bool, typer.Option("--global", help="For every project.")] = False,
    as_json: Json = False,
) -> None:
    """Add a rule or a fact from one sentence."""
    text = text_or_stdin(" ".join(words))
    memory = open_memory()
    saved = remembering.remember(memory, text, "global" if everywhere else "", project)
    _report_saved(memory, saved, as_json)


@app.command()
def show(ref: Ref, as_json: Json = False) -> None:
    """Print a page."""
    shortcuts.run("show", {"ref": ref, "as_json": as_json})


@app.command("list")
def list_pages(
    all_projects: AllProjects = False,
    project: OtherProject = "",
    shared: Annotated[bool, typer.Option("--global", help="Only the global pages.")] = False,
    types: Annotated[Several, typer.Option("--type", help="Only these types.")] = None,
    tags: Annotated[Several, typer.Option("--tag", help="Only with these tags.")] = None,
    tier: Annotated[
        Literal["short", "mid", "long"] | None,
        typer.Option(case_sensitive=False, help="Only this tier."),
    ] = None,
    since: Annotated[str, typer.Option(help="Changed since a date, or within 7d.")] = "",
    until: Annotated[str, typer.Option(help="Changed up to a date.")] = "",
    limit: Annotated[
        int | None, typer.Option("--limit", "-n", min=0, max=10**9, help="At most this many.")
    ] = None,
    include_expired: Expired = False,
    include_superseded: Superseded = False,
    as_json: Json = False,
) -> None:
    """List this project's, global and unfiled pages, latest first."""
    if shared and (project or all_projects):
        raise Invalid("--global goes with neither --project nor --all. Choose one.")
    reach = Reach(
        folder="global" if shared else "",
        all=all_projects,
        project=project,
        types=tuple(types or ()),
        tags=tuple(tags or ()),
        include_expired=include_expired,
        include_superseded=include_superseded,
    )
    memory = open_memory()
    reach = (reach.in_tier(memory, tier) if tier else reach).between(since, until, memory.now())
    entries = queries.list_pages(memory, reach, -1 if limit is None else limit)
    pages = [
        {"path": e.path, "title": e.title, "type": e.type, "team": is_mounted(e.path)}
        for e in entries
    ]
    report(as_json, {"pages": pages}, table((entry.title, entry.path) for entry in entries))


@app.command()
def edit(
    ref: Ref,
    sets: Sets = None,
    unset: Annotated[Several, typer.Option(metavar="KEY", help="Remove a header key.")] = None,
    append: Annotated[str | None, typer.Option(help="Add this text, or -, at the end.")] = None,
    body: Annotated[str | None, typer.Option(help="Replace the body with this, or -.")] = None,
    section: Annotated[
        str, typer.Option(help="Make --body replace only this heading's text.")
    ] = "",
    revision: Annotated[str, typer.Option(help="Refuse if the page is no longer at this.")] = "",
    reason: Reason = "",
    keep_secrets: KeepSecrets = False,
    as_json: Json = False,
) -> None:
    """Change a page. With no flags, open it in $EDITOR."""
    fields = header_pairs(sets) | dict.fromkeys(unset or ())
    body = body and text_or_stdin(body)
    append = append and text_or_stdin(append)
    memory = open_memory().acting(redacts=not keep_secrets)
    if not fields and append is None and body is None and not section:
        saved = edit_in_editor(memory, ref, revision)
    else:
        saved = updates.edit(
            memory,
            ref,
            fields=fields,
            body=body,
            append=append or "",
            section=section,
            revision=revision,
            overwrite=True,
            reason=reason,
        )
    _report_saved(memory, saved, as_json)


@app.command()
def link(
    ref: Ref,
    other: Ref,
    relation: Annotated[str, typer.Option("--as", help=", ".join(relations.RELATIONS))] = "related",
    as_json: Json = False,
) -> None:
    """Link one page to another in its header."""
    memory = open_memory()
    _report_saved(memory, relations.link(memory, ref, other, relation.lower()), as_json, False)


def _report_saved(
    memory: Memory, saved: updates.Receipt, as_json: bool, compares: bool = True
) -> None:
    answer = answer_saved(memory, saved, as_json, compares)
    print(answer["output"], end="", flush=True)
    print(answer["remarks"], end="", file=sys.stderr)
    if saved.changed:
        wake_service(memory)
