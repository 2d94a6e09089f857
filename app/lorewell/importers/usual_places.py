"""Where each tool keeps its store on this machine. The first place of each is its default."""

import contextlib
import json
import os
import re
import sys
from pathlib import Path
from typing import Any

from lorewell.hosts.adapters import claude_folder, codex_folder, copilot_folder, gemini_folder
from lorewell.hosts.wiring import folder_from
from lorewell.memory.core.identity import identify

_GRAPH_SETTING = re.compile(r"""MEMORY_FILE_PATH"?\s*[:=]\s*["']([/~][^"'\n]+)["']""")
_GRAPH_IN_NPX = "_npx/*/node_modules/@modelcontextprotocol/server-memory/dist/memory.json*"


def current_repository() -> Path:
    """The top of the checkout that this runs in, or else the working folder."""
    return identify(os.getcwd()).checkout or Path.cwd()


def ai_memory() -> list[Path]:
    usual = "Library/Application Support" if sys.platform == "darwin" else ".local/share"
    return [folder_from("XDG_DATA_HOME", usual) / "ai-memory"]


def agent_memory_git() -> list[Path]:
    folder = folder_from("AGENT_MEMORY_CONFIG_DIR", ".config/agent-memory")
    settings = _settings(folder / "config.json")
    profiles = _entries(settings, "profiles", "profile", "data_dir")
    return _paths(os.environ.get("AGENT_MEMORY_DATA"), *profiles, settings.get("data_dir"))


def basic_memory() -> list[Path]:
    shared = os.environ.get("XDG_CONFIG_HOME")
    folder = folder_from(
        "BASIC_MEMORY_CONFIG_DIR", f"{shared}/basic-memory" if shared else ".basic-memory"
    )
    projects = _entries(_settings(folder / "config.json"), "projects", "default_project", "path")
    return _paths(*projects) or [folder_from("BASIC_MEMORY_HOME", "basic-memory")]


def aide() -> list[Path]:
    tops = dict.fromkeys((Path.cwd(), current_repository()))
    return [top / ".aide/shared" for top in tops]


def claude() -> list[Path]:
    moved = _settings(claude_folder() / "settings.json").get("autoMemoryDirectory")
    return [*claude_sessions(), claude_folder() / "agent-memory", *_paths(moved)]


def claude_sessions() -> list[Path]:
    return [claude_folder() / "projects"]


def codex() -> list[Path]:
    return [codex_folder() / "memories", codex_folder() / "memories_v2"]


def codex_sessions() -> list[Path]:
    return [codex_folder() / "sessions", codex_folder() / "archived_sessions"]


def gemini() -> list[Path]:
    return [gemini_folder()]


def gemini_sessions() -> list[Path]:
    return [gemini_folder() / "tmp"]


def opencode_sessions() -> list[Path]:
    return [folder_from("XDG_DATA_HOME", ".local/share") / "opencode/opencode.db"]


def copilot_sessions() -> list[Path]:
    return [copilot_folder() / "session-state"]


def claude_mem() -> list[Path]:
    moved = _settings(Path.home() / ".claude-mem/settings.json").get("CLAUDE_MEM_DATA_DIR")
    folders = _paths(os.environ.get("CLAUDE_MEM_DATA_DIR"), moved, "~/.claude-mem")
    return [folder / "claude-mem.db" for folder in folders]


def mem0() -> list[Path]:
    return [folder_from("MEM0_DIR", ".mem0") / "history.db"]


def mcp_memory() -> list[Path]:
    """Find the MCP memory server's graph files, which the hosts' settings name.

    With none named, the server writes inside its package.
    """
    home = Path.home()
    top = current_repository()
    settings = (
        *(home / ".claude.json", home / ".cursor/mcp.json"),
        home / "Library/Application Support/Claude/claude_desktop_config.json",
        *(codex_folder() / "config.toml", gemini_folder() / "settings.json"),
        *(top / ".mcp.json", top / ".cursor/mcp.json", top / ".vscode/mcp.json"),
    )
    named = [os.environ.get("MEMORY_FILE_PATH")]
    for file in settings:
        with contextlib.suppress(OSError, ValueError):
            named += _GRAPH_SETTING.findall(file.read_text("utf-8"))
    return [*_paths(*named), *sorted((home / ".npm").glob(_GRAPH_IN_NPX))]


def _settings(file: Path) -> dict[str, Any]:
    with contextlib.suppress(OSError, ValueError, TypeError):
        return dict(json.loads(file.read_bytes()))
    return {}


def _entries(settings: dict[str, Any], table: str, default: str, key: str) -> list[object]:
    """A value of each entry in a table, the default one first. Older files give the value alone."""
    entries = settings[table] if isinstance(settings.get(table), dict) else {}
    values = (entries[n] for n in sorted(entries, key=lambda name: name != settings.get(default)))
    return [value.get(key) if isinstance(value, dict) else value for value in values]


def _paths(*values: object) -> list[Path]:
    named = (value for value in values if value and isinstance(value, str))
    return list(dict.fromkeys(Path(os.path.expanduser(value)) for value in named))
