"""Where stores are found, and which project a memory folder belongs to."""

import json
import shlex

import pytest

from lorewell.importers.discovery import found_stores
from lorewell.importers.importing import import_store
from support import repository, run, run_json, write
from support.imports import DATA, bring, page, skipped

GRAPH = (DATA / "stores/memory.jsonl").read_text()


def test_a_repositorys_claude_memory_goes_to_its_project(memory, home, repo):
    other = repository(home / "code/blog", "git@git.example.com:acme/blog.git")
    write(repo, {".claude/memory/ports.md": "Uses 4173.", ".claude/memory/team/ci.md": "Slow."})
    write(other, {".claude/memory/ports.md": "Uses 8080."})
    assert bring(memory, "claude", repo / ".claude/memory").added == [
        "projects/shop/notes/ports.md",
        "projects/shop/notes/ci.md",
    ]
    assert bring(memory, "claude", other / ".claude").added == ["projects/blog/notes/ports.md"]
    assert bring(memory, "claude", repo / ".claude/memory/ports.md").unchanged == 1


def test_claudes_other_memory_folders(memory, home):
    files = {
        ".claude/settings.json": '{"autoMemoryDirectory": "~/recall"}',
        "recall/MEMORY.md": "- [Tabs](tabs.md)",
        "recall/tabs.md": "Tabs.",
        ".claude/agent-memory/reviewer/MEMORY.md": "# Reviews\n\nTests first.",
        ".claude/projects/-home-dev-gone/memory/port.md": "4173.",
        ".claude/projects/-home-dev-gone/a.jsonl": '{"cwd": "/home/dev/old/gone-shop"}',
    }
    write(home, files)
    report = import_store(memory.next_request(), "claude")
    assert sorted(report.added) == [
        *("global/notes/memory.md", "global/notes/tabs.md", "projects/gone-shop/notes/port.md")
    ]
    assert "claude-sessions" in skipped(report)[".claude/projects/-home-dev-gone/a.jsonl"]
    assert page(memory, "Reviews").body.endswith("Tests first.\n")


@pytest.mark.slow
def test_bare_import_offers_what_the_repository_holds(memory, repo, monkeypatch):
    files = {
        ".claude/memory/ports.md": "4173.",
        ".claude/agent-memory/reviewer/MEMORY.md": "Tests first.",
        ".serena/memories/layout.md": "One package.",
        "memory-bank/progress.md": "Half done.",
        "GEMINI.md": "## Gemini Added Memories\n- Uses pnpm.\n",
        ".mcp/memory.jsonl": GRAPH,
        "memory.json": '{"limit": "2 GB"}',
        "cline_docs/empty.txt": "",
        "src/a.py": "",
    }
    write(repo, files)
    monkeypatch.chdir(repo / "src")
    commands = [store["command"] for store in run_json("import")["stores"]]
    assert [command.removeprefix("lorewell import ") for command in commands] == [
        *("claude ../.claude/memory", "claude ../.claude/agent-memory", "gemini ../GEMINI.md"),
        *("markdown ../.serena/memories", "markdown ../memory-bank"),
        "mcp-memory ../.mcp/memory.jsonl",
    ]
    assert f"{commands[3]}    # Serena's memories" in run("import").stdout
    for command in commands:
        added = run_json(*shlex.split(command)[1:])["added"]
        assert added and all(path.startswith("projects/shop/") for path in added)


def test_stores_are_found_through_their_tools_settings(memory, home):
    profiles = {"work": {"data_dir": "~/work"}, "own": {"data_dir": "~/own"}}
    server = {"memory": {"env": {"MEMORY_FILE_PATH": str(home / "my graph.json")}}}
    package = ".npm/_npx/1/node_modules/@modelcontextprotocol/server-memory/dist/memory.jsonl"
    settings = {
        ".config/agent-memory/config.json": {"profiles": profiles, "profile": "own"},
        ".basic-memory/config.json": {"projects": {"main": "~/notes"}, "default_project": "main"},
        ".claude.json": {"mcpServers": server},
    }
    write(home, {name: json.dumps(value) for name, value in settings.items()})
    write(home, {f"{name}/memories/2026/01/a.md": "A." for name in ("work", "own")})
    write(home, {"notes/a.md": "A.", "my graph.json": GRAPH, package: GRAPH})
    write(home, {".claude-mem/claude-mem.db": "", ".mem0/history.db": ""})
    assert [store.command.removeprefix("lorewell import ") for store in found_stores()] == [
        *("agent-memory-git", f"agent-memory-git {home}/work", "basic-memory", "claude-mem"),
        *("mcp-memory", f"mcp-memory {home}/{package}", "mem0"),
    ]
