"""Checks that each host is wired to programs that exist, and that its hooks really run."""

import contextlib
import itertools
import os
import re
import shlex
import time
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Literal

from lorewell.client import locations
from lorewell.hosts import documents, files
from lorewell.hosts.dialects import DIALECTS, Dialect, Evidence
from lorewell.hosts.edits import Hooks, NotOurs, Server
from lorewell.hosts.installer import HOSTS, is_wired, wires_of
from lorewell.hosts.launch import HOOK_PROGRAM, MCP_PROGRAM, Launch
from lorewell.hosts.wiring import OWN_MEMORY, Host, Wire
from lorewell.memory.settings import hook_log
from lorewell.memory.text.agent_text import ago

_RECENT_SECONDS = 7 * 86_400
EVIDENCE: dict[Evidence, str] = {
    "run": "seen in the real program",
    "source": "from the source of its hook runner",
    "docs": "from its documentation, never run",
}
NEVER = "no"


@dataclass(frozen=True)
class Check:
    name: str
    status: Literal["ok", "warning", "problem"]
    message: str
    advice: str = ""


def host_checks(project: Path | None) -> Iterator[Check]:
    launch = Launch.here()
    any_wired = False
    for host in HOSTS.values():
        places = [None, project] if project and host.has_project_level else [None]
        wired = [place for place in places if is_wired(host.wires_for(launch, place))]
        for place in wired:
            yield from _wiring_checks(host, launch, place)
        if wired and any(wire.part == "hooks" for wire in host.wires_for(launch, None)):
            yield Check(host.name, "ok", summary(DIALECTS[host.name]))
            yield _last_runs(host)
        elif not wired and host.is_found():
            advice = f"Run `lorewell install {host.name}`."
            yield Check(host.name, "warning", f"{host.title} is not connected.", advice)
        any_wired |= bool(wired) or host.is_found()
    if not any_wired:
        yield Check("hosts", "warning", "No agent host was found.", "See `lorewell install -h`.")


def servers_in_use(project: Path | None) -> list[str]:
    urls = []
    launch = Launch.here()
    for host, place in itertools.product(HOSTS.values(), {None, project}):
        with contextlib.suppress(ValueError, OSError):  # The host's own check names the file.
            settings = _as_installed(host.wires_for(launch, place), launch).settings
            urls.append(settings.get("LOREWELL_SERVER", ""))
    return sorted(set(urls) - {""})


def hook_errors() -> Iterator[Check]:
    for error in hook_log.recent_errors(Path(locations.home()), 5):
        if (age := time.time() - error.time) < _RECENT_SECONDS:
            where = f"{error.host} {error.event}".strip()
            yield Check("hook error", "warning", f"{where}, {ago(age)}: {error.message}")


def _wiring_checks(host: Host, launch: Launch, project: Path | None) -> Iterator[Check]:
    try:
        launch = _as_installed(host.wires_for(launch, project), launch)
        wires = [wire for wire in wires_of(host, launch, project) if wire.part != OWN_MEMORY]
        behind = list(dict.fromkeys(wire.part for wire in wires if _is_behind(wire)))
    except (ValueError, OSError) as error:
        yield Check(host.name, "problem", f"Its settings cannot be read: {error}.", "Correct them.")
        return
    again = _install_again(host, launch, project)
    if gone := [name for name in (launch.hook, launch.mcp) if not os.access(name, os.X_OK)]:
        yield Check(host.name, "problem", f"It starts {gone[0]}, which is gone.", again)
    elif behind:
        yield Check(host.name, "warning", f"Missing or out of date: {', '.join(behind)}.", again)
    else:
        parts = ", ".join(dict.fromkeys(wire.part for wire in wires))
        level = " in this project" if project else ""
        caveat = "" if host.tested else " (untested host)"
        yield Check(host.name, "ok", f"Connected{level}: {parts}{caveat}.")
    if (wiki := launch.settings.get("LOREWELL_WIKI")) and not os.path.isdir(wiki):
        others = {name: value for name, value in launch.settings.items() if name != "LOREWELL_WIKI"}
        advice = _install_again(host, replace(launch, settings=others), project)
        yield Check(host.name, "problem", f"It uses the wiki {wiki}, which is gone.", advice)
    for file in dict.fromkeys(wire.file for wire in wires if isinstance(wire.edit, Hooks)):
        if documents.value_at(_data(file), ("disableAllHooks",)) is True:
            message = f"disableAllHooks is set in {files.shown(file)}."
            yield Check(host.name, "problem", message, "Remove it.")


def _install_again(host: Host, launch: Launch, project: Path | None) -> str:
    """Advise the command that renews a host's wiring. A bare `install` would drop its choices."""
    flags = {
        "--level": "project" if project else "",
        "--server": launch.settings.get("LOREWELL_SERVER", ""),
        "--tools": launch.tools,
    }
    unset_here = launch.settings.items() - os.environ.items()
    settings = sorted(pair for pair in unset_here if pair[0] in locations.SETTINGS)
    words = [f"{name}={shlex.quote(value)}" for name, value in settings]
    words += ["lorewell", "install", host.name]
    words += [f"{flag} {shlex.quote(value)}" for flag, value in flags.items() if value]
    return f"Run `{' '.join(words)}`."


def _as_installed(wires: list[Wire], launch: Launch) -> Launch:
    """The programs and settings that the host was given, which need not be this shell's."""
    for wire in wires:
        if isinstance(wire.edit, Server):
            entry = documents.value_at(_data(wire.file), wire.edit.keys)
            if found := _from_server(entry):
                return found
    for wire in wires:
        if isinstance(wire.edit, Hooks):
            for _, command in wire.edit.handlers(_data(wire.file)):
                words = shlex.split(command)
                hook = next((word for word in words if word.endswith(f"/{HOOK_PROGRAM}")), "")
                pairs = (word.split("=", 1) for word in words if re.match(r"LOREWELL_\w+=", word))
                return replace(launch, hook=hook or launch.hook, settings=dict(pairs))
    return launch


def _from_server(entry: object) -> Launch | None:
    if not isinstance(entry, dict):
        return None
    given = (entry.get(key, []) for key in ("command", "args"))
    words = [str(word) for part in given for word in (part if isinstance(part, list) else [part])]
    variables = entry.get("env") or entry.get("environment")
    named = variables.items() if isinstance(variables, dict) else ()
    settings = {name: str(value) for name, value in named if name.startswith("LOREWELL_")}
    for at, word in enumerate(words):
        if word.endswith(f"/{MCP_PROGRAM}"):
            hook = os.path.join(os.path.dirname(word), HOOK_PROGRAM)
            return Launch(hook, word, settings, tuple(words[at + 1 :]))
    return None


def _is_behind(wire: Wire) -> bool:
    text = files.as_text(files.read(wire.file))
    try:
        return wire.edit.apply(wire.file.name, text) != text
    except NotOurs:
        return False


def _data(file: Path) -> dict[str, object]:
    try:
        return documents.parse(file.name, files.as_text(files.read(file))).data
    except ValueError as error:
        raise ValueError(f"{files.shown(file)}: {error}") from None


def _last_runs(host: Host) -> Check:
    runs = [run for run in hook_log.last_runs(Path(locations.home())) if run.host == host.name]
    if not runs:
        advice = host.next_step or f"Start a new session of {host.title}, then check again."
        return Check(host.name, "warning", "No hook has run yet.", advice)
    times = ", ".join(f"{run.event} {ago(time.time() - run.time)}" for run in runs)
    return Check(host.name, "ok", f"Hooks last ran: {times}.", host.next_step)


def abilities(dialect: Dialect) -> dict[str, str]:
    """Say, for each feature, when its text reaches the host's model."""
    hears = dialect.hears

    def first(**moments: str) -> str:
        return next((when for moment, when in moments.items() if moment in hears), NEVER)

    prompts = first(prompt="at once", tool="next tool") if dialect.reports_prompt else NEVER
    return {
        "briefing": first(start="at start", prompt="first prompt", tool="first tool"),
        "prompt recall": prompts,
        "file and error recall": first(tool="with result"),
        "command rules": first(before_tool="before", tool="with result"),
        "guards": "hold" if dialect.refusal else NEVER,
        "subagent briefing": first(subagent="at start"),
    }


def summary(dialect: Dialect) -> str:
    cells = "; ".join(f"{name}: {when}" for name, when in abilities(dialect).items())
    return f"{cells[0].upper()}{cells[1:]} ({EVIDENCE[dialect.checked]})."
