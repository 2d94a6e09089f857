"""Finds agent hosts, and connects or disconnects them."""

import contextlib
import difflib
import os
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from lorewell.client import locations
from lorewell.hosts import documents, files
from lorewell.hosts.adapters import OBSERVED
from lorewell.hosts.dialects import DIALECTS
from lorewell.hosts.edits import Setting
from lorewell.hosts.launch import HOOK_PROGRAM, MCP_PROGRAM, Launch
from lorewell.hosts.planning import Plan
from lorewell.hosts.untested import UNTESTED
from lorewell.hosts.wiring import OWN_MEMORY, PARTS, Host, Wire
from lorewell.memory.admin.wikis import create_wiki
from lorewell.memory.settings.config import load_config
from lorewell_indexer.errors import Invalid, NotFound

HOSTS = {host.name: host for host in (*OBSERVED, *UNTESTED)}
_OTHER_NAMES = {dialect.agent: name for name, dialect in DIALECTS.items()}


@dataclass(frozen=True)
class HostState:
    name: str
    title: str
    found: bool
    connected: bool
    tested: bool


@dataclass(frozen=True)
class Choices:
    project: Path | None = None  # wire this folder rather than the user's settings
    parts: Sequence[str] = PARTS
    server: str = ""
    tools: str = ""
    own_memory_off: Sequence[str] = ()  # the hosts whose built-in memory is to be turned off


USUAL = Choices()


def detect() -> list[HostState]:
    """List every known host, with whether it is installed and connected for this user."""
    launch = Launch.here()
    return [
        HostState(name, h.title, h.is_found(), is_wired(h.wires_for(launch, None)), h.tested)
        for name, h in HOSTS.items()
    ]


def connect(names: Sequence[str] = (), choices: Choices = USUAL) -> Plan:
    """Wire these hosts, or all that are found, and make the wiki if there is none."""
    plan = plan_install(names, choices)
    root = Path(locations.wiki())
    if plan.hosts and not choices.server and not root.exists():
        if locations.chosen_wiki() and not root.parent.is_dir():  # An unmounted disk, perhaps.
            raise NotFound(f"The wiki {root} is missing. Create it with `lorewell init {root}`.")
        create_wiki(root, Path(locations.home()))
        plan.notes.insert(0, f"Created the wiki in {files.shown(root)}.")
    plan.carry_out()
    return plan


def disconnect(names: Sequence[str] = (), choices: Choices = USUAL) -> Plan:
    plan = plan_uninstall(names, choices)
    plan.carry_out()
    return plan


def plan_install(names: Sequence[str], choices: Choices) -> Plan:
    plan = Plan()
    launch = Launch.here(choices.server, choices.tools)
    hosts = chosen_hosts(names, choices) if names else _found_hosts(choices)
    for host in hosts:
        parts = list(_parts(choices))
        if host.name in choices.own_memory_off:
            parts.append(OWN_MEMORY)
        wires = [wire for wire in wires_of(host, launch, choices.project) if wire.part in parts]
        if wires:
            plan.wire(host, wires)
        else:
            plan.notes.append(f"{host.title} has no place for {' or '.join(choices.parts)}.")
    for host in plan.hosts:
        if host.next_step and "hooks" in _parts(choices):
            plan.notes.append(host.next_step)
    if untested := [host.title for host in plan.hosts if not host.tested]:
        plan.notes.append(
            f"Wired from documentation, and never run with Lorewell: {', '.join(untested)}."
        )
    return plan


def plan_uninstall(names: Sequence[str], choices: Choices) -> Plan:
    plan = Plan()
    launch = Launch.here()
    parts = _parts(choices)
    if parts == set(PARTS):
        parts.add(OWN_MEMORY)
    for host in chosen_hosts(names, choices):
        wires = host.wires_for(launch, choices.project)
        wires += [wire for wire in wires_of(host, launch, choices.project) if wire not in wires]
        plan.unwire(host, [wire for wire in wires if wire.part in parts])
    return plan


def wires_of(host: Host, launch: Launch, project: Path | None) -> list[Wire]:
    """Return a host's wires, with the skills in the folder that the settings name, if any."""
    wires = host.wires_for(launch, project)
    chosen = ""
    with contextlib.suppress(Invalid):  # Broken settings must not keep anyone from uninstalling.
        chosen = "" if project else load_config(Path(locations.home())).skills_folder
    folder = Path.home() / os.path.expanduser(chosen)
    return [
        replace(wire, files=(folder / wire.file.parent.name / wire.file.name,))
        if chosen and wire.part == "skills"
        else wire
        for wire in wires
    ]


def chosen_hosts(names: Sequence[str], choices: Choices) -> list[Host]:
    """The hosts with these names or, with none, all that can be wired at this level."""
    if not names:
        return [host for host in HOSTS.values() if host.has_project_level or not choices.project]
    hosts = list(dict.fromkeys(map(_named, names)))
    for host in hosts:
        if choices.project and not host.has_project_level:
            raise Invalid(f"{host.title} is wired for the user only. Leave out --level project.")
    return hosts


def has_own_memory_on(host: Host, project: Path | None) -> bool:
    """Whether the host keeps a memory of its own that Lorewell can turn off."""
    for wire in host.wires_for(Launch.here(), project):
        if wire.part == OWN_MEMORY and isinstance(wire.edit, Setting):
            data = documents.parse(wire.file.name, files.as_text(files.read(wire.file))).data
            value = documents.value_at(data, wire.edit.keys)
            return host.name == "claude" if value is None else bool(value)
    return False


def is_wired(wires: Sequence[Wire]) -> bool:
    """Whether the hooks or the MCP entry start one of our programs."""
    for file in {wire.file for wire in wires if wire.part in ("hooks", "mcp")}:
        with contextlib.suppress(OSError):
            data = file.read_bytes()
            if HOOK_PROGRAM.encode() in data or MCP_PROGRAM.encode() in data:
                return True
    return False


def _found_hosts(choices: Choices) -> list[Host]:
    if found := [host for host in chosen_hosts((), choices) if host.is_found()]:
        return found
    raise NotFound(f"No agent host was found. Name one: {', '.join(HOSTS)}.")


def _named(given: str) -> Host:
    name = _OTHER_NAMES.get(given.lower(), given.lower())
    if name not in HOSTS:
        near = difflib.get_close_matches(name, HOSTS, 1)
        advice = f"Did you mean {near[0]}?" if near else f"Choose from {', '.join(HOSTS)}."
        raise Invalid(f"There is no host {given!r}. {advice}")
    return HOSTS[name]


def _parts(choices: Choices) -> set[str]:
    parts = {part.strip().lower() for given in choices.parts for part in given.split(",")}
    if unknown := sorted(parts - set(PARTS)):
        raise Invalid(f"There is no part {unknown[0]!r}. Choose from {', '.join(PARTS)}.")
    return parts
