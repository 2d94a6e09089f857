"""Connecting agent hosts, and disconnecting them."""

import contextlib
import os
import sys
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from lorewell.cli.opening import has_terminal
from lorewell.cli.options import DryRun, Json, Yes
from lorewell.cli.output import confirm, report, say, table, tell
from lorewell.client import locations, servers
from lorewell.memory.core.identity import identify
from lorewell.memory.text.redaction import Redactor
from lorewell_indexer.errors import Invalid, LorewellError

if TYPE_CHECKING:
    from lorewell.hosts.installer import Choices
    from lorewell.hosts.planning import Plan

app = typer.Typer()
_NAMES = (
    "claude, codex, gemini, opencode, copilot, grok, kimi; untested: cursor, vscode, kiro, devin, "
    "antigravity, command-code, zed, claude-desktop."
)
Hosts = Annotated[list[str] | None, typer.Argument(metavar="[HOST]...", help=_NAMES)]
Level = Annotated[
    Literal["user", "project"], typer.Option(help="For every project, or for this one alone.")
]
Only = Annotated[
    list[str] | None, typer.Option(metavar="PART", help="hooks, mcp, instructions or skills.")
]


@app.command()
def install(
    hosts: Hosts = None,
    level: Level = "user",
    only: Only = None,
    disable_host_memory: Annotated[
        bool, typer.Option("--disable-host-memory", help="Turn the hosts' own memory off.")
    ] = False,
    tools: Annotated[
        str, typer.Option(metavar="SET", help="Offer the tools of ai-memory or ai-memory-mcp.")
    ] = "",
    server: Annotated[str, typer.Option(metavar="URL", help="Use a Lorewell server.")] = "",
    token: Annotated[str, typer.Option(help="The server's token; or set LOREWELL_TOKEN.")] = "",
    dry_run: DryRun = False,
    yes: Yes = False,
    as_json: Json = False,
) -> None:
    """Make the wiki, connect your agents, and offer their past sessions."""
    from lorewell.hosts import installer, launch

    server = server and launch.server_url(server)
    token = _token(server, token)
    choices = replace(_choices(level, only), server=server, tools=tools)
    plan = installer.plan_install(hosts or (), choices)
    rivals = []
    for host in plan.hosts if not only or disable_host_memory else ():
        with contextlib.suppress(ValueError, OSError):
            if installer.has_own_memory_on(host, choices.project):
                rivals.append(host)
    asks = sys.stdin.isatty() and not (yes or dry_run or disable_host_memory)
    off = [h.name for h in rivals if disable_host_memory or (asks and _turns_off(h.title))]
    choices = replace(choices, own_memory_off=off)
    plan = installer.plan_install(hosts or (), choices)
    if not dry_run:
        _ask(plan, yes)
        if token:
            servers.remember(server, token)
        plan = installer.connect(hosts or (), choices)
    plan.notes += [
        f"{host.title} also keeps a memory of its own. `lorewell import {host.name}` brings it "
        "in, and --disable-host-memory turns it off."
        for host in rivals
        if host.name not in off
    ]
    _report(plan, "Connected", dry_run, as_json)
    # With a server, the wiki is on another machine.
    if plan.changes and has_terminal() and not (yes or dry_run or as_json or only or server):
        from lorewell.cli.commands import first_run

        first_run.offer_model()
        first_run.offer([host.name for host in plan.hosts])


@app.command()
def uninstall(
    hosts: Hosts = None,
    level: Level = "user",
    only: Only = None,
    dry_run: DryRun = False,
    yes: Yes = False,
    as_json: Json = False,
) -> None:
    """Take Lorewell out of the agents' settings. The wiki stays."""
    from lorewell.hosts import installer

    choices = _choices(level, only)
    plan = installer.plan_uninstall(hosts or (), choices)
    if not dry_run:
        _ask(plan, yes)
        plan = installer.disconnect(hosts or (), choices)
    _report(plan, "Disconnected", dry_run, as_json)


def _choices(level: str, only: list[str] | None) -> "Choices":
    from lorewell.hosts.installer import USUAL

    here = Path(locations.working_folder()).resolve()
    project = (identify(str(here)).checkout or here) if level == "project" else None
    if project == Path.home().resolve():
        raise Invalid("The home folder is not a project. Run this in one, or leave out --level.")
    return replace(USUAL, project=project, parts=only or USUAL.parts)


def _token(server: str, given: str) -> str:
    if not server:
        if given:
            raise Invalid("A token is for a server. Add --server URL.")
        return ""
    token = (given or os.environ.get("LOREWELL_TOKEN") or servers.token_for(server)).strip()
    if not (token and token.isascii() and token.isprintable()):
        raise Invalid(
            "That server needs a token. Make one there with `lorewell token create NAME`, "
            "and give it in LOREWELL_TOKEN or with --token."
        )
    return token


def _turns_off(title: str) -> bool:
    question = f"{title} keeps a memory of its own, which other agents cannot see. Turn it off?"
    return typer.confirm(question, err=True)


def _ask(plan: "Plan", yes: bool) -> None:
    if plan.changes and not yes:
        tell("\n".join(_listed(plan)))
        confirm("Make these changes?", yes)


def _listed(plan: "Plan") -> list[str]:
    """A host's skills take one line."""
    from lorewell.hosts.files import shown

    def name(file: Path) -> str:
        return shown(file.parent.with_name("lorewell-*") if file.name == "SKILL.md" else file)

    return table(dict.fromkeys((change.action, name(change.file)) for change in plan.changes))


def _report(plan: "Plan", done: str, dry_run: bool, as_json: bool) -> None:
    redact = Redactor()  # The lines around a change may hold another server's key.
    changes = [
        {"path": change.file, "action": change.action, "diff": redact(change.diff())}
        for change in plan.changes
    ]
    data = {"hosts": [host.name for host in plan.hosts], "changes": changes, "notes": plan.notes}
    titles = ", ".join(host.title for host in plan.hosts)
    if not changes:
        lines = ["Nothing to change."]
    elif dry_run:
        lines = [str(change["diff"]) for change in changes]
    else:
        lines = [*_listed(plan), f"{done} {titles}. This takes effect in new sessions."]
    report(as_json, data | {"failures": plan.failures}, lines)
    for note in () if as_json else plan.notes:
        (tell if dry_run else say)(note)
    if plan.failures:
        raise LorewellError("\n".join(plan.failures))
