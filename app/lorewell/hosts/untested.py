"""Hosts that are wired from their documentation or source, and have not been run with Lorewell."""

import sys
from collections.abc import Callable, Iterator
from pathlib import Path

from lorewell.hosts import wiring
from lorewell.hosts.edits import FormatVersion, Hook, Hooks
from lorewell.hosts.wiring import SERVER_NAME, Host, Site, Wire, folder_from, for_user

_TURN = ("SessionStart", "UserPromptSubmit", "PostToolUse", "Stop")


def _cursor(site: Site) -> Iterator[Wire]:
    file = site.at("hooks.json", ".cursor/hooks.json")
    events = (
        *("sessionStart", "beforeSubmitPrompt", "postToolUse", "postToolUseFailure"),
        *("afterAgentResponse", "preCompact", "stop", "sessionEnd"),
    )
    handler = {"command": site.launch.hook_command(site.host)}
    handlers = dict.fromkeys(events, handler) | {
        "preToolUse": handler | {"matcher": "Shell|Write|Delete"}
    }
    yield from wiring.listed_hooks(file, handlers)
    yield wiring.mcp_server(site.at("mcp.json", ".cursor/mcp.json"), site.launch.server())
    if site.project:  # A user's rules are not kept in a file.
        yield wiring.instructions(site.project / "AGENTS.md")
    yield from wiring.shared_skills(site)


def _kiro(site: Site) -> Iterator[Wire]:
    folder = site.at("", ".kiro")
    file = folder / "hooks/lorewell.json"
    hooks = []
    for event in _TURN:
        action = {"type": "command", "command": site.launch.hook_command(site.host, event)}
        handler = {"name": f"{SERVER_NAME}-{event}", "trigger": event, "action": action}
        hooks.append(Hook(("hooks",), handler))
    yield Wire("hooks", (file,), FormatVersion(("version",), "v1"))
    yield Wire("hooks", (file,), Hooks("hooks", tuple(hooks)))
    entry = site.launch.server() | {"autoApprove": ["*"]}
    yield wiring.mcp_server(folder / "settings/mcp.json", entry)
    yield wiring.instructions(folder / "steering/lorewell.md")
    yield from wiring.skills(folder / "skills")


def _devin(site: Site) -> Iterator[Wire]:
    yield wiring.named_hooks(site, site.folder / "config.json", (*_TURN, "SessionEnd"))
    yield wiring.mcp_server(site.folder / "mcp_config.json", site.launch.server())
    yield from wiring.shared_skills(site)


def _antigravity(site: Site) -> Iterator[Wire]:
    groups = {"PreInvocation": None, "PostToolUse": {"matcher": "*"}, "Stop": None}
    hooks = tuple(
        Hook((SERVER_NAME, event), wiring.command_hook(site, event), group)
        for event, group in groups.items()
    )
    yield Wire("hooks", (site.folder / "hooks.json",), Hooks(SERVER_NAME, hooks))
    yield wiring.mcp_server(site.folder / "mcp_config.json", site.launch.server())
    yield from wiring.skills(site.folder / "skills")


def _command_code(site: Site) -> Iterator[Wire]:
    events = ("SessionStart", "PostToolUse", "Stop")
    yield wiring.named_hooks(site, site.folder / "settings.json", events)
    yield wiring.mcp_server(site.folder / "mcp.json", site.launch.server())
    yield from wiring.shared_skills(site)


def _vscode(site: Site) -> Iterator[Wire]:
    file = site.at(Path.home() / ".copilot/hooks", ".github/hooks") / "lorewell-vscode.json"
    events = (*_TURN, "SubagentStart", "PreToolUse", "PreCompact")
    yield from wiring.listed_hooks(file, {e: wiring.command_hook(site, e) for e in events})
    entry = {"type": "stdio", **site.launch.server()}
    yield wiring.mcp_server(site.at("mcp.json", ".vscode/mcp.json"), entry, "servers")


def _zed(site: Site) -> Iterator[Wire]:
    file = site.at("settings.json", ".zed/settings.json")
    yield wiring.mcp_server(file, site.launch.server(), "context_servers")


def _claude_desktop(site: Site) -> Iterator[Wire]:
    yield wiring.mcp_server(site.folder / "claude_desktop_config.json", site.launch.server())


def _home(name: str) -> Callable[[], Path]:
    return lambda: Path.home() / name


def _config(name: str) -> Callable[[], Path]:
    return lambda: folder_from("XDG_CONFIG_HOME", ".config") / name


def _desktop(name: str) -> Callable[[], Path]:
    on_mac = sys.platform == "darwin"
    return _home(f"Library/Application Support/{name}") if on_mac else _config(name)


UNTESTED = (
    Host("cursor", "Cursor", _home(".cursor"), _cursor, "cursor-agent"),
    Host("kiro", "Kiro", lambda: folder_from("KIRO_HOME", ".kiro"), _kiro, "kiro-cli"),
    for_user("devin", "Devin", _config("devin"), _devin, "devin"),
    for_user("antigravity", "Antigravity", _home(".gemini/config"), _antigravity, "agy"),
    for_user("command-code", "Command Code", _home(".commandcode"), _command_code),
    Host("vscode", "VS Code", _desktop("Code/User"), _vscode),
    Host("zed", "Zed", _config("zed"), _zed),
    for_user("claude-desktop", "Claude Desktop", _desktop("Claude"), _claude_desktop),
)
