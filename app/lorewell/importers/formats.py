"""The formats that can be imported."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from lorewell.importers import usual_places
from lorewell.importers.readers import (
    agent_memory_git,
    ai_memory,
    ai_memory_mcp,
    aide,
    chatgpt,
    claude_ai,
    claude_mem,
    codex_memory,
    kiki,
    markdown,
    mcp_memory,
    mem0,
    memory_folders,
    slack,
)
from lorewell.importers.readers.transcripts import claude, codex, copilot, gemini, opencode
from lorewell.importers.records import Found
from lorewell.importers.sources import Source
from lorewell.memory.text.data_files import table_beside
from lorewell_indexer.errors import Invalid

_UNREAD: dict[str, dict[str, str]] = table_beside(__file__)


@dataclass(frozen=True)
class Format:
    name: str
    title: str
    read: Callable[[Source], Found]
    places: Callable[[], list[Path]] = list
    signs: tuple[str, ...] = ()  # globs, of which one matches in a folder that holds anything
    is_spread: bool = False  # its places make up one store, and are not stores of their own
    unpacks: bool = False  # it may come as several zips, or as zips in a zip

    def usual_places(self) -> list[Path]:
        """Return the places that are read when no path is given."""
        found = [place for place in self.places() if place.exists()]
        return found if self.is_spread else found[:1]

    def reasons_for_unread(self) -> dict[str, str]:
        reasons = dict(_UNREAD.get(self.name, {}))
        reasons.setdefault(".+", f"the {self.name} importer does not know such a file")
        return reasons


_FORMATS = (
    Format("ai-memory", "ai-memory", ai_memory.read, usual_places.ai_memory, ("wiki/*/_meta.md",)),
    Format(
        "agent-memory-git",
        "agent-memory-git",
        agent_memory_git.read,
        usual_places.agent_memory_git,
        ("memories/*/*/*.md",),
    ),
    Format("ai-memory-mcp", "ai-memory-mcp", ai_memory_mcp.read),
    Format("aide", "aide", aide.read, usual_places.aide, ("*/**/*.md",)),
    Format("kiki", "Kiki", kiki.read),
    Format(
        "basic-memory",
        "Basic Memory",
        markdown.read_basic_memory,
        usual_places.basic_memory,
        ("**/*.md",),
    ),
    Format("claude-mem", "claude-mem", claude_mem.read, usual_places.claude_mem),
    Format("mcp-memory", "the MCP memory server's graph", mcp_memory.read, usual_places.mcp_memory),
    Format("mem0", "mem0", mem0.read, usual_places.mem0, unpacks=True),
    Format("markdown", "Markdown files", markdown.read, signs=("**/*.md",)),
    Format(
        "claude",
        "Claude Code's memory",
        memory_folders.read_claude,
        usual_places.claude,
        ("*.md", "*/MEMORY.md", "*/memory/*.md"),
        is_spread=True,
    ),
    Format(
        "codex", "Codex's memory", codex_memory.read, usual_places.codex, ("*.md",), is_spread=True
    ),
    Format(
        "gemini",
        "Gemini CLI's memory",
        memory_folders.read_gemini,
        usual_places.gemini,
        ("tmp/*/memory/*.md",),
    ),
    Format("chatgpt", "ChatGPT", chatgpt.read, unpacks=True),
    Format("claude-ai", "Claude", claude_ai.read, unpacks=True),
    Format("slack", "Slack", slack.read, unpacks=True),
    Format(
        "claude-sessions",
        "past Claude Code sessions",
        claude.read,
        usual_places.claude_sessions,
        ("*/*.jsonl",),
    ),
    Format(
        "codex-sessions",
        "past Codex sessions",
        codex.read,
        usual_places.codex_sessions,
        ("**/rollout-*.jsonl*",),
        is_spread=True,
    ),
    Format(
        "gemini-sessions",
        "past Gemini CLI sessions",
        gemini.read,
        usual_places.gemini_sessions,
        ("*/chats/session-*.json*",),
    ),
    Format(
        "opencode-sessions", "past OpenCode sessions", opencode.read, usual_places.opencode_sessions
    ),
    Format(
        "copilot-sessions",
        "past Copilot CLI sessions",
        copilot.read,
        usual_places.copilot_sessions,
        ("*/events.jsonl",),
    ),
)
FORMATS = {kind.name: kind for kind in _FORMATS}


def format_named(name: str) -> Format:
    if name.lower() not in FORMATS:
        raise Invalid(f"There is no format {name!r}. Choose from {', '.join(FORMATS)}, lorewell.")
    return FORMATS[name.lower()]
