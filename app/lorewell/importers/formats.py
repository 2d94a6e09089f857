"""The formats that can be imported, and where each tool keeps its store."""

import contextlib
import json
import sys
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from lorewell.hosts.adapters import claude_folder, codex_folder, gemini_folder
from lorewell.hosts.wiring import folder_from
from lorewell.importers.readers import (
    agent_memory_git,
    ai_memory,
    ai_memory_mcp,
    aide,
    built_in,
    chats,
    kiki,
    markdown,
    slack,
    transcripts,
)
from lorewell.importers.records import Found
from lorewell.importers.sources import Source
from lorewell_indexer.errors import Invalid


@dataclass(frozen=True)
class Format:
    name: str
    title: str
    read: Callable[[Source], Found]
    usual_place: Callable[[], Path | None] = lambda: None
    signs: tuple[str, ...] = ()  # globs, of which one matches there if it holds anything


def _configured(file: Path, *keys: str) -> Path | None:
    with contextlib.suppress(OSError, ValueError, KeyError, TypeError):
        value = settings = json.loads(file.read_bytes())
        for key in keys:
            value = value[settings[key[1:]] if key.startswith("$") else key]
        return Path(value).expanduser()
    return None


def _agent_memory_git() -> Path | None:
    folder = folder_from("XDG_CONFIG_HOME", ".config")
    return _configured(folder / "agent-memory/config.json", "data_dir")


def _basic_memory() -> Path:
    file = Path.home() / ".basic-memory/config.json"
    return _configured(file, "projects", "$default_project", "path") or Path.home() / "basic-memory"


def _ai_memory() -> Path:
    usual = "Library/Application Support" if sys.platform == "darwin" else ".local/share"
    return folder_from("XDG_DATA_HOME", usual) / "ai-memory"


def _claude() -> Path:
    return claude_folder() / "projects"


_FORMATS = (
    Format("ai-memory", "ai-memory", ai_memory.read, _ai_memory, ("wiki/*/_meta.md",)),
    Format(
        "agent-memory-git",
        "agent-memory-git",
        agent_memory_git.read,
        _agent_memory_git,
        ("memories/*/*/*.md",),
    ),
    Format("ai-memory-mcp", "ai-memory-mcp", ai_memory_mcp.read),
    Format("aide", "aide", aide.read, lambda: Path.cwd() / ".aide/shared", ("*/**/*.md",)),
    Format("kiki", "Kiki", kiki.read),
    Format("basic-memory", "Basic Memory", markdown.read_basic_memory, _basic_memory, ("**/*.md",)),
    Format("markdown", "Markdown files", markdown.read),
    Format("claude", "Claude Code's memory", built_in.read_claude, _claude, ("*/memory/*.md",)),
    Format(
        "codex",
        "Codex's memory",
        built_in.read_codex,
        lambda: codex_folder() / "memories",
        ("*.md",),
    ),
    Format(
        "gemini", "Gemini CLI's memory", built_in.read_gemini, gemini_folder, ("tmp/*/memory/*.md",)
    ),
    Format("chatgpt", "ChatGPT", chats.read_chatgpt),
    Format("claude-ai", "Claude", chats.read_claude),
    Format("slack", "Slack", slack.read),
    Format(
        "claude-sessions",
        "past Claude Code sessions",
        transcripts.read_claude,
        _claude,
        ("*/*.jsonl",),
    ),
    Format(
        "codex-sessions",
        "past Codex sessions",
        transcripts.read_codex,
        lambda: codex_folder() / "sessions",
        ("*/*/*/rollout-*.jsonl",),
    ),
    Format(
        "gemini-sessions",
        "past Gemini CLI sessions",
        transcripts.read_gemini,
        lambda: gemini_folder() / "tmp",
        ("*/chats/session-*.jsonl",),
    ),
)
FORMATS = {kind.name: kind for kind in _FORMATS}


def format_named(name: str) -> Format:
    if name.lower() not in FORMATS:
        raise Invalid(f"There is no format {name!r}. Choose from {', '.join(FORMATS)}, lorewell.")
    return FORMATS[name.lower()]
