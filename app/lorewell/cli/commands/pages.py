"""Adding, showing, listing, editing and linking pages."""

import shlex
from typing import Annotated, Literal

import typer

from lorewell.cli.opening import open_memory, text_or_stdin, wake_service
from lorewell.cli.options import AllProjects, Expired, Json, OtherProject, Reason, Ref, Superseded
from lorewell.cli.output import report, table, tell
from lorewell.memory.core.memory import Memory
from lorewell.memory.learning import remembering
from lorewell.memory.learning.spoken import note_behind
from lorewell.memory.pages import additions, relations, updates
from lorewell.memory.pages.external_editor import edit_in_editor
from lorewell.memory.search import queries, retrieval
from lorewell.memory.search.reach import Reach
from lorewell.memory.text.plurals import counted
from lorewell.memory.upkeep.afterword import Afterword, afterword
from lorewell.memory.validity.staleness import is_warning
from lorewell_indexer.errors import Invalid
from lorewell_indexer.wiki.fields import Value, given_items
from lorewell_indexer.wiki.mounts import is_mounted
from lorewell_indexer.wiki.page import plain_lines
from lorewell_indexer.wiki.paths import is_canvas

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
    fields: dict[str, Value | None] = {
        "type": page_type or None,
        "tags": tags,
        "files": [glob for given in files or () for glob in given_items(given)],
        "expires": expires,
        "tier": tier,
        "pinned": "true" if pin else None,
    }
    if team and everywhere:
        raise Invalid("A page is either the team's or global. Choose one.")
    text = text_or_stdin(body)
    memory = open_memory().acting(redacts=not keep_secrets)
    saved = additions.add(
        memory,
        title,
        text,
        fields=fields | _pairs(sets),
        scope="team" if team else "global" if everywhere else "",
        project=project,
        supersedes=supersedes or (),
        reason=reason,
    )
    _report_saved(memory, saved, as_json)


@app.command()
def remember(
    words: Annotated[
        list[str], typer.Argument(metavar="TEXT", help="A sentence, or - for standard input.")
    ],
    project: OtherProject = "",
    everywhere: Annotated[bool, typer.Option("--global", help="For every project.")] = False,
    as_json: Json = False,
) -> None:
    """Add a page from one sentence: a rule if it is an instruction, else a fact."""
    text, memory = text_or_stdin(" ".join(words)), open_memory()
    saved = remembering.remember(memory, text, "global" if everywhere else "", project)
    _report_saved(memory, saved, as_json)


@app.command()
def show(ref: Ref, as_json: Json = False) -> None:
    """Print a page."""
    shown = retrieval.read(open_memory(), ref)
    page = shown.page
    data = {
        "path": page.path,
        "title": page.title,
        "type": page.type,
        "tags": page.tags,
        "body": page.body,
        "revision": page.revision,
        "links": shown.links,
        "backlinks": shown.backlinks,
        "id": page.fields.text("id"),
        "header": page.fields,
        "problem": page.problem,
        "cautions": shown.cautions,
        "team": shown.place.is_team,
    }
    report(as_json, data, plain_lines(page.body if is_canvas(page.path) else page.text).rstrip())
    if not as_json:
        linked = f"; linked from {', '.join(shown.backlinks)}" if shown.backlinks else ""
        tell(f"\n{page.path}, revision {page.revision}{linked}")
        for caution in filter(is_warning, shown.cautions):  # The header shows the basis.
            tell(f"! {caution}")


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
    fields = _pairs(sets) | dict.fromkeys(unset or ())
    body, append = body and text_or_stdin(body), append and text_or_stdin(append)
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


def _pairs(sets: Several) -> dict[str, Value | None]:
    if bad := next((pair for pair in sets or () if "=" not in pair), None):
        raise Invalid(f"--set needs KEY=VALUE, not {bad!r}. To remove a key, use --unset.")
    return {key.strip(): value for key, _, value in (pair.partition("=") for pair in sets or ())}


def _report_saved(
    memory: Memory, saved: updates.Receipt, as_json: bool, compares: bool = True
) -> None:
    note_behind(memory, saved.path)
    outcome = "Saved" if saved.changed else "Nothing changed in"
    # By words alone, as the model would take longer to load than the save did.
    after = afterword(memory.acting(keyword_only=True), saved) if compares else Afterword()
    data = vars(saved) | vars(saved.outcome) | {"nearby": [p.as_json() for p in after.neighbours]}
    del data["outcome"]
    report(as_json, data, f"{outcome} {saved.path}, revision {saved.revision}")
    for remark in (*saved.remarks, *after.advice):
        tell(remark)
    if saved.redactions:
        tell(f"{counted(saved.redactions, 'secret')} redacted. --keep-secrets turns that off.")
    for page in after.neighbours:
        tell(str(page))
    if after.neighbours:
        both = shlex.join([saved.path, after.neighbours[0].entry.path])
        if not after.neighbours[0].is_shared:
            tell(f"If this replaces it: lorewell resolve {both}")
        if after.disputed:
            tell(f"If both hold: lorewell link {both}")
    if saved.changed:
        wake_service(memory)
