"""What an adapter is made of, and the wiring that several hosts share."""

import os
import shutil
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from importlib import resources
from pathlib import Path
from typing import Any

from lorewell.hosts import tool_sets
from lorewell.hosts.dialects import DIALECTS
from lorewell.hosts.edits import Block, Edit, FormatVersion, Hook, Hooks, Server, WholeFile
from lorewell.hosts.launch import Launch

PARTS = ("hooks", "mcp", "instructions", "skills")
OWN_MEMORY = "own-memory"  # a part that is only ever wired when asked for
SERVER_NAME = "lorewell"
HOOK_SECONDS = 10
Matchers = Mapping[str, Sequence[str]]  # for an event, the patterns of the tools that it is for
BUNDLED = resources.files("lorewell.hosts") / "bundled"


@dataclass(frozen=True)
class Wire:
    part: str
    files: tuple[Path, ...]  # the first that exists is the one that the host reads
    edit: Edit
    default: Path | None = None  # made when none exists, if not the first

    @property
    def file(self) -> Path:
        return next((file for file in self.files if file.exists()), self.default or self.files[0])


@dataclass(frozen=True)
class Site:
    """Where one host is being wired."""

    host: str
    folder: Path  # the host's own, for this user
    project: Path | None  # set at project level
    launch: Launch

    def at(self, for_user: str | Path, for_project: str) -> Path:
        return self.project / for_project if self.project else self.folder / for_user


@dataclass(frozen=True)
class Host:
    name: str
    title: str
    folder: Callable[[], Path]
    wires: Callable[[Site], Iterable[Wire]]
    program: str = ""
    has_project_level: bool = True
    next_step: str = ""  # what the user must still do for hooks to run

    @property
    def tested(self) -> bool:
        return self.name in DIALECTS and DIALECTS[self.name].checked == "run"

    def is_found(self) -> bool:
        # Hooks alone are no sign of it: VS Code keeps its own in Copilot CLI's folder.
        folder = self.folder()
        is_used = folder.is_dir() and [file.name for file in folder.glob("*")] != ["hooks"]
        return is_used or bool(self.program and shutil.which(self.program))

    def wires_for(self, launch: Launch, project: Path | None) -> list[Wire]:
        wires = self.wires(Site(self.name, self.folder(), project, launch))
        return [_reworded(wire, launch.tools) if launch.tools else wire for wire in wires]


for_user = partial(Host, has_project_level=False)


def _reworded(wire: Wire, tools: str) -> Wire:
    """Reword the instructions or a skill for another tool set, keeping the opening."""
    if wire.part == "instructions" and isinstance(wire.edit, Block):
        opening = wire.edit.body.partition("\n- ")[0]
        return replace(wire, edit=Block(f"{opening}\n{tool_sets.instructions(tools)}"))
    if wire.part == "skills" and isinstance(wire.edit, WholeFile):
        opening = wire.edit.content.partition("\n\n")[0]
        body = tool_sets.skill(tools, wire.file.parent.name)
        return replace(wire, edit=WholeFile(f"{opening}\n\n{body}"))
    return wire


def folder_from(variable: str, default: str) -> Path:
    """The folder that an environment variable names, or else one in the user's home."""
    return Path(os.environ.get(variable) or Path.home() / default).expanduser().absolute()


def command_hook(site: Site, event: str = "", timeout: int = HOOK_SECONDS) -> dict[str, Any]:
    command = site.launch.hook_command(site.host, event)
    return {"type": "command", "command": command, "timeout": timeout}


def grouped_hooks(
    file: Path, handlers: dict[str, dict[str, Any]], matchers: Matchers | None = None
) -> Wire:
    """Wire hooks in Claude Code's layout, which most hosts use. Each matcher gets a group."""
    groups = {event: [{"matcher": m} for m in own] for event, own in (matchers or {}).items()}
    hooks = tuple(
        Hook(("hooks", event), handler, group)
        for event, handler in handlers.items()
        for group in groups.get(event, [{}])
    )
    return Wire("hooks", (file,), Hooks("hooks", hooks))


def named_hooks(
    site: Site, file: Path, events: Iterable[str], matchers: Matchers | None = None
) -> Wire:
    """Wire hooks in Claude Code's layout, with each event named in its command."""
    return grouped_hooks(file, {event: command_hook(site, event) for event in events}, matchers)


def listed_hooks(file: Path, handlers: dict[str, dict[str, Any]]) -> Iterator[Wire]:
    """Wire hooks in a versioned format in which each event lists its handlers, with no groups."""
    hooks = tuple(Hook(("hooks", event), handler) for event, handler in handlers.items())
    yield Wire("hooks", (file,), FormatVersion(("version",), 1))
    yield Wire("hooks", (file,), Hooks("hooks", hooks))


def mcp_server(file: Path, entry: dict[str, object], key: str = "mcpServers") -> Wire:
    return Wire("mcp", (file,), Server((key, SERVER_NAME), entry))


def instructions(*files: Path, default: Path | None = None, opening: str = "") -> Wire:
    block = Block(opening + (BUNDLED / "instructions.md").read_text("utf-8"))
    return Wire("instructions", files, block, default)


def skills(folder: Path) -> Iterator[Wire]:
    for source in sorted((BUNDLED / "skills").iterdir(), key=lambda source: source.name):
        file = folder / source.name.removesuffix(".md") / "SKILL.md"
        yield Wire("skills", (file,), WholeFile(source.read_text("utf-8")))


def shared_skills(site: Site) -> Iterator[Wire]:
    return skills((site.project or Path.home()) / ".agents/skills")
