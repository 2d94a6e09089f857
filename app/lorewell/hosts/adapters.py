"""The hosts whose contracts were observed by running them.

Codex asks the user to trust a hook again whenever its definition changes, so keep these stable.
"""

import contextlib
import json
import os
from collections.abc import Iterator
from pathlib import Path

from lorewell.client import locations
from lorewell.hosts import files, wiring
from lorewell.hosts.edits import Hook, Hooks, Member, Server, Setting, WholeFile, without_block
from lorewell.hosts.wiring import OWN_MEMORY, SERVER_NAME, Host, Site, Wire, folder_from, for_user

_EVENTS = ("SessionStart", "SubagentStart", "UserPromptSubmit", "PostToolUse", "PreCompact", "Stop")
_WITHOUT_SUBAGENTS = tuple(event for event in _EVENTS if event != "SubagentStart")
# Only a command or an edit can be held, so no other tool need wait.
_EDITS = "Edit|Write|MultiEdit|NotebookEdit"
_HELD = {"PreToolUse": ("Bash", f"PowerShell|{_EDITS}")}
_IMPORT = "@AGENTS.md\n\n"
_CODEX_END_SECONDS = 3  # the most that it allows
CODEX_TRUST = (
    "Codex skips hooks, silently, until you trust them: start `codex`, type /hooks, "
    "and approve Lorewell's. Do so again if their commands change."
)


def _claude(site: Site) -> Iterator[Wire]:
    # A project's local settings stay out of git, as paths of this machine should.
    settings = site.at("settings.json", ".claude/settings.local.json")
    events = (*_EVENTS, "PreToolUse", "PostToolUseFailure", "SessionEnd")
    yield wiring.grouped_hooks(settings, dict.fromkeys(events, wiring.command_hook(site)), _HELD)
    state = (site.folder if os.environ.get("CLAUDE_CONFIG_DIR") else Path.home()) / ".claude.json"
    entry = {"type": "stdio", **site.launch.server(), "alwaysLoad": True}
    yield wiring.mcp_server(site.at(state, ".mcp.json"), entry)
    yield Wire("mcp", (settings,), Member(("permissions", "allow"), f"mcp__{SERVER_NAME}"))
    if site.project:
        yield Wire("mcp", (settings,), Member(("enabledMcpjsonServers",), SERVER_NAME))
    opening = _IMPORT if site.project and _hides_agents_file(site.project) else ""
    yield wiring.instructions(site.at("CLAUDE.md", "CLAUDE.md"), opening=opening)
    yield from wiring.skills(site.at("skills", ".claude/skills"))
    yield Wire(OWN_MEMORY, (settings,), Setting(("autoMemoryEnabled",), False))


def _hides_agents_file(project: Path) -> bool:
    """Whether our CLAUDE.md would hide the project's AGENTS.md.

    Claude Code reads AGENTS.md only while there is no CLAUDE.md, so ours must import it.
    """
    ours = project / "CLAUDE.md"
    theirs = project / "AGENTS.md"
    with contextlib.suppress(ValueError, OSError):  # The plan names a CLAUDE.md that is unusable.
        text = files.as_text(files.read(ours))
        shared = theirs.read_text("utf-8-sig", "replace")
        own = without_block(text)
        is_ours = not own.strip() or (_IMPORT in text and _IMPORT.strip() not in own)
        return is_ours and bool(without_block(shared).strip())
    return False


def _codex(site: Site) -> Iterator[Wire]:
    handlers = dict.fromkeys((*_EVENTS, "PreToolUse"), wiring.command_hook(site))
    handlers["SessionEnd"] = wiring.command_hook(site, timeout=_CODEX_END_SECONDS)
    held = {"PreToolUse": ("Bash", "apply_patch")}
    yield wiring.grouped_hooks(site.at("hooks.json", ".codex/hooks.json"), handlers, held)
    config = site.at("config.toml", ".codex/config.toml")
    options = {
        "required": True,
        "startup_timeout_sec": 30,
        "default_tools_approval_mode": "approve",
        "env_vars": list(locations.SETTINGS),  # Codex gives a server no others
    }
    yield wiring.mcp_server(config, site.launch.unfailing_server() | options, "mcp_servers")
    usual = site.at("AGENTS.md", "AGENTS.md")
    yield wiring.instructions(usual.with_name("AGENTS.override.md"), usual, default=usual)
    yield from wiring.shared_skills(site)
    yield Wire(OWN_MEMORY, (config,), Setting(("features", "memories"), False))


def _gemini(site: Site) -> Iterator[Wire]:
    settings = site.at("settings.json", ".gemini/settings.json")
    # PreCompress is left out: it fires before every model request.
    events = ("SessionStart", "BeforeAgent", "BeforeTool", "AfterTool", "AfterAgent", "SessionEnd")
    handler = {"name": SERVER_NAME} | wiring.command_hook(site, timeout=wiring.HOOK_SECONDS * 1000)
    yield wiring.grouped_hooks(
        settings,
        dict.fromkeys(events, handler),
        {"BeforeTool": ("run_shell_command", "write_file|replace")},
    )
    yield wiring.mcp_server(settings, site.launch.server() | {"trust": True})
    yield wiring.instructions(site.at("GEMINI.md", "GEMINI.md"))
    yield from wiring.shared_skills(site)


def _opencode(site: Site) -> Iterator[Wire]:
    launch = site.launch
    values = json.dumps({"program": launch.hook, "settings": launch.settings})
    source = (wiring.BUNDLED / "opencode.js").read_text("utf-8").replace("LAUNCH_VALUES", values)
    plugin = site.at("plugins/lorewell.js", ".opencode/plugins/lorewell.js")
    yield Wire("hooks", (plugin,), WholeFile(source, "// {}"))
    config = site.at("opencode.json", "opencode.json")
    entry: dict[str, object] = {"type": "local", "command": [launch.mcp, *launch.mcp_arguments]}
    entry |= {"environment": launch.settings} if launch.settings else {}
    yield Wire("mcp", (config, config.with_suffix(".jsonc")), Server(("mcp", SERVER_NAME), entry))
    # OpenCode falls back on Claude Code's file, which a new AGENTS.md would hide.
    fallback = site.at(Path.home() / ".claude/CLAUDE.md", "CLAUDE.md")
    yield wiring.instructions(site.at("AGENTS.md", "AGENTS.md"), fallback)
    yield from wiring.shared_skills(site)


def _copilot(site: Site) -> Iterator[Wire]:
    # Under Claude Code's names for events, it sends Claude Code's names for fields and tools.
    events = (*_EVENTS, "PreToolUse", "PostToolUseFailure", "SessionEnd")
    handlers = {event: wiring.command_hook(site, event) for event in events}
    handlers["PreToolUse"]["matcher"] = f"Bash|PowerShell|{_EDITS}"
    yield from wiring.listed_hooks(site.folder / "hooks/lorewell.json", handlers)
    entry = {"type": "local", **site.launch.server(), "tools": ["*"]}
    yield wiring.mcp_server(site.folder / "mcp-config.json", entry)
    yield wiring.instructions(site.folder / "copilot-instructions.md")
    is_moved = os.environ.get("COPILOT_HOME")  # Then it leaves the shared skills unread.
    yield from wiring.skills(site.folder / "skills") if is_moved else wiring.shared_skills(site)


def _grok(site: Site) -> Iterator[Wire]:
    events = (*_WITHOUT_SUBAGENTS, "PreToolUse", "PostToolUseFailure", "SessionEnd")
    yield wiring.named_hooks(site, site.folder / "hooks/lorewell.json", events, _HELD)
    config = site.folder / "config.toml"
    yield wiring.mcp_server(config, site.launch.server(), "mcp_servers")
    yield Wire("mcp", (config,), Member(("permission", "allow"), f"MCPTool({SERVER_NAME}__*)"))
    yield wiring.instructions(site.folder / "AGENTS.md")
    yield from wiring.shared_skills(site)


def _kimi(site: Site) -> Iterator[Wire]:
    handler = {"command": site.launch.hook_command(site.host), "timeout": wiring.HOOK_SECONDS}
    events = (*_WITHOUT_SUBAGENTS, "PostToolUseFailure", "SessionEnd")
    entries = [{"event": event} for event in events]
    entries.append({"event": "PreToolUse", "matcher": "Bash|Edit|Write"})
    hooks = tuple(Hook(("hooks",), entry | handler) for entry in entries)
    yield Wire("hooks", (site.folder / "config.toml",), Hooks("hooks", hooks))
    yield wiring.mcp_server(site.folder / "mcp.json", site.launch.server())
    yield wiring.instructions(site.folder / "AGENTS.md")
    yield from wiring.shared_skills(site)


def claude_folder() -> Path:
    return folder_from("CLAUDE_CONFIG_DIR", ".claude")


def codex_folder() -> Path:
    return folder_from("CODEX_HOME", ".codex")


def gemini_folder() -> Path:
    return folder_from("GEMINI_CLI_HOME", "") / ".gemini"


def copilot_folder() -> Path:
    return folder_from("COPILOT_HOME", ".copilot")


def _opencode_folder() -> Path:
    return folder_from("XDG_CONFIG_HOME", ".config") / "opencode"


OBSERVED = (
    Host("claude", "Claude Code", claude_folder, _claude, "claude"),
    Host("codex", "Codex", codex_folder, _codex, "codex", next_step=CODEX_TRUST),
    Host("gemini", "Gemini CLI", gemini_folder, _gemini, "gemini"),
    Host("opencode", "OpenCode", _opencode_folder, _opencode, "opencode"),
    for_user("copilot", "Copilot CLI", copilot_folder, _copilot),
    for_user("grok", "Grok", lambda: folder_from("GROK_HOME", ".grok"), _grok),
    for_user(
        "kimi", "Kimi Code", lambda: folder_from("KIMI_CODE_HOME", ".kimi-code"), _kimi, "kimi"
    ),
)
