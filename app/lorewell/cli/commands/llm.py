"""`lorewell llm`, `consolidate` and `improve`."""

from typing import Annotated

import typer

from lorewell.cli.opening import open_memory, wake_service
from lorewell.cli.options import Json, OtherProject, Ref, Yes, by_default, command_group
from lorewell.cli.output import confirm, report, table, tell
from lorewell.llm import consent, destinations, ledger
from lorewell.memory.text.plurals import counted
from lorewell.memory.text.times import past_moment, stamp_of
from lorewell_indexer.errors import LorewellError

app = typer.Typer()
llm = command_group(app, "llm", "Set up, allow and watch the optional LLM.")
Global = Annotated[bool, typer.Option("--global", help="What is in no project.")]


@llm.command()
def setup(
    provider: Annotated[str, typer.Option(help="openai (or compatible), anthropic or command.")],
    url: Annotated[str, typer.Option(help="The endpoint, if not the provider's own.")] = "",
    model: Annotated[str, typer.Option(help="The model's name there.")] = "",
    command: Annotated[str, typer.Option(help="claude or codex, or a path to one.")] = "",
    key_variable: Annotated[str, typer.Option(help="The variable that holds the key.")] = "",
    as_json: Json = False,
) -> None:
    """Choose the provider. Nothing is sent until `llm allow`."""
    home = open_memory(refresh=False).wiki.home
    place = destinations.set_up(home, provider, url, model, command, key_variable)
    data = {"provider": place.provider, "origin": place.origin, "model": place.model or None}
    report(as_json, data, f"Set up {place}. Next: `lorewell llm test`, then `lorewell llm allow`.")
    if place.warning:
        tell(place.warning)


@llm.command()
def off(as_json: Json = False) -> None:
    """Stop using any LLM, the advisor included."""
    destinations.turn_off(open_memory(refresh=False).wiki.home)
    report(as_json, {"provider": None}, "No LLM is used.")


@llm.command("status")
@by_default(llm)
def show_status(as_json: Json = False) -> None:
    """Show the provider, consent, today's tokens and the queue. Sends nothing."""
    from lorewell.llm.status import status

    now = status(open_memory())
    allowed = now.allowed_projects + (["global and unfiled pages"] if now.allowed_global else [])
    rows = [
        ("provider", " ".join(filter(None, (now.provider, now.origin, now.model))) or "none"),
        ("advisor", " ".join(filter(None, (now.advisor, now.reranker)))),
        ("allowed here", "yes" if now.allowed else "no"),
        ("allowed for", ", ".join(allowed) or "nothing"),
        ("tokens today", f"{now.tokens_today:,} of {now.daily_tokens:,}"),
        *((job["state"], f"{job['session']} {job['error'] or ''}") for job in now.jobs),
        *(("problem", problem) for problem in now.problems),
        *(("warning", warning) for warning in now.warnings),
    ]
    report(as_json, now, table(rows))


@llm.command("test")
def try_out(as_json: Json = False) -> None:
    """Check that the provider answers. Only made-up text is sent."""
    from lorewell.llm import status

    tested = status.try_out(open_memory(refresh=False))
    lines = (f"{each.origin} answered in {each.seconds} s." for each in tested)
    report(as_json, {"tested": tested}, lines)


@llm.command()
def allow(
    project: OtherProject = "", shared: Global = False, yes: Yes = False, as_json: Json = False
) -> None:
    """Show what would be sent and where, and agree to it for one project."""
    if project and shared:
        raise typer.BadParameter("Give --project or --global, not both.")
    memory = open_memory()
    destinations.required(memory.config.llm)
    name = consent.GLOBAL if shared else consent.chosen_project(memory, project)
    tell(consent.disclosure(memory, name))
    confirm("Allow this?", yes)
    origins = [given.origin for given in consent.allow(memory, name)]
    text = f"Allowed {' and '.join(origins)} for {consent.label(name)}."
    report(as_json, {"project": name or None, "origins": origins}, text)


@llm.command()
def revoke(
    project: OtherProject = "",
    shared: Global = False,
    everything: Annotated[bool, typer.Option("--all", help="Every consent.")] = False,
    as_json: Json = False,
) -> None:
    """End the consent for one project. Nothing more of it is sent."""
    if bool(project) + shared + everything > 1:
        raise typer.BadParameter("Give only one of --project, --global and --all.")
    memory = open_memory()
    named = memory.scopes.project(project) if project else memory.project
    name = consent.GLOBAL if shared else named.project if named else project
    ended = consent.revoke(memory, None if everything else name)
    lines = [f"Revoked for {consent.label(each)}." for each in ended]
    nothing = f"There was no consent{'' if everything else f' for {consent.label(name)}'}."
    report(as_json, {"revoked": [each or None for each in ended]}, lines or nothing)


@llm.command("log")
def show_log(
    limit: Annotated[int, typer.Option("--limit", "-n", min=1, max=10**6)] = 30,
    as_json: Json = False,
) -> None:
    """List the latest calls, from every wiki on this machine."""
    calls = ledger.calls(open_memory(refresh=False), limit)
    rows = (
        (stamp_of(c.time), c.purpose, c.project, c.origin, counted(c.tokens, "token"), c.outcome)
        for c in calls
    )
    data = [vars(call) | {"time": stamp_of(call.time)} for call in calls]
    report(as_json, {"calls": data}, table(rows) or "No call has been made.")


@llm.command()
def tags(
    ref: Ref,
    apply: Annotated[bool, typer.Option("--apply", help="Add them to the page.")] = False,
    as_json: Json = False,
) -> None:
    """Suggest tags for a page."""
    from lorewell.llm import tagging

    memory = open_memory()
    found = tagging.suggest_tags(memory, ref)
    lines = [", ".join(found) or "No new tag."]
    data = {"tags": found}
    if apply and found:
        learned = tagging.apply_tags(memory, ref, found)
        lines = lines + learned.lines()
        data = data | vars(learned)
        wake_service(memory)
    report(as_json, data, lines)


@llm.command("catch-up")
def catch_up(
    since: Annotated[str, typer.Option(help="A date, or an age such as 14d.")] = "",
    as_json: Json = False,
) -> None:
    """Tell in prose what has happened in this project."""
    from lorewell.llm.summaries import prose_catch_up

    memory = open_memory()
    text = prose_catch_up(memory, past_moment(since, memory.now()) if since else None)
    report(as_json, {"text": text}, text)


@app.command()
def consolidate(
    session: Annotated[str, typer.Argument(help="Its id. By default the latest here.")] = "",
    instructions: Annotated[str, typer.Option(help="The style to write in.")] = "",
    again: Annotated[bool, typer.Option("--again", help="Also the turns done before.")] = False,
    as_json: Json = False,
) -> None:
    """Have the LLM turn a session into decisions, facts, rules, preferences and gotchas."""
    from lorewell.llm import consolidating
    from lorewell.llm.errors import Unavailable

    memory = open_memory()
    try:
        learned = consolidating.consolidate(memory, session, instructions, again)
    except Unavailable:
        wake_service(memory)
        raise
    nothing = "It is consolidated already. --again does it anew."
    if again:
        nothing = "No turn of it is kept here, so nothing was sent."
    report(as_json, learned, learned.lines() if learned.sessions else nothing)
    if learned.changes:
        wake_service(memory)


@app.command()
def improve(
    everywhere: Annotated[bool, typer.Option("--all", help="In every allowed project.")] = False,
    limit: Annotated[int, typer.Option("--limit", "-n", help="At most this many sessions.")] = 10,
    as_json: Json = False,
) -> None:
    """Have the LLM review the finished sessions that it has not seen."""
    from lorewell.llm import consolidating

    memory = open_memory()
    learned = consolidating.improve(memory, limit, everywhere)
    reviewed = f"Reviewed {counted(len(learned.sessions), 'session')}."
    lines = [line for line in learned.lines() if line not in learned.failures]
    report(as_json, learned, [reviewed, *lines])
    if learned.changes:
        wake_service(memory)
    if learned.failures:
        raise LorewellError("\n".join(learned.failures))
