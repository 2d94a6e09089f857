import json
import os
import subprocess
import tomllib

import pytest

from lorewell.hosts import installer
from lorewell.hosts.installer import HOSTS, Choices, connect, disconnect
from lorewell.hosts.jsonc import JsonDocument
from lorewell.hosts.launch import Launch
from lorewell_indexer.errors import Invalid
from support import BIN, run, run_json, tree, write

FOREIGN = {"hooks": [{"type": "command", "command": "other-tool start"}]}
SETTINGS = [
    "{}",
    "",
    "{\n}\n",
    json.dumps({"hooks": {"SessionStart": [FOREIGN], "Stop": []}, "theme": "dark"}),
    json.dumps({"permissions": {"allow": ["Bash(ls)"]}, "name": "Zoë"}, indent=4) + "\n",
    '// Mine\n{\n\t"theme": "dark" // at night\n\t/* more to come */\n}\n',
    '{\n  "url": "https://example.com//x", // a comment\n  "hooks": {"Stop": [],},\n}',
    '\ufeff{\r\n  "theme": "dark"\r\n}\r\n',
    '{\r\n  "mixed": true,\n  "theme": "dark"\r\n}\n',
]
CONFIGS = [
    '# Mine\nmodel = "large" # for now\n\n[mcp_servers.other]\ncommand = "other"\n',
    '\ufeffmodel = "large"\r\n\r\n[tui]\r\ntheme = "dark"',
    '[mcp_servers.a]\ncommand = "a"\n\n# Colours\n[tui]\nx = 1\n\n[mcp_servers.b]\ncommand = "b"\n',
    '[mcp_servers.a]\ncommand = "a"\n\n# Colours\n[tui]\nx = 1\n',
    'mcp_servers = { other = { command = "other" } }\n',
    'mcp_servers.other.command = "other"\nmodel = "large"\n',
]


def host_files(home):
    return {
        p: data for p, data in tree(home).items() if not p.startswith((".lorewell", "lorewell"))
    }


def data_of(file):
    text = file.read_text("utf-8-sig")
    return tomllib.loads(text) if file.suffix == ".toml" else JsonDocument(text).data


def commands(file, event):
    return [hook["command"] for group in data_of(file)["hooks"][event] for hook in group["hooks"]]


@pytest.mark.parametrize("name", HOSTS)
def test_each_host_is_wired_once_and_leaves_no_trace(home, name):
    assert connect([name]).changes
    assert [state.name for state in installer.detect() if state.connected] == [name]
    assert not connect([name]).changes
    assert not disconnect().failures
    assert sorted(path.name for path in home.iterdir()) == [".lorewell", "lorewell"]


@pytest.mark.parametrize("text", SETTINGS)
def test_json_settings_come_back_byte_for_byte(home, text):
    write(home, {".claude/settings.json": text, ".claude/CLAUDE.md": "Be brief."})
    file, before = home / ".claude/settings.json", host_files(home)
    had = data_of(file)
    connect(["claude"])
    connect(["claude"])
    assert commands(file, "Stop") == [Launch.here().hook_command("claude")]
    assert data_of(file).get("theme") == had.get("theme")
    assert "mcp__lorewell" in data_of(file)["permissions"]["allow"]
    assert file.read_bytes().count(b"//") >= text.count("//")
    if text.startswith("\ufeff"):
        assert file.read_bytes().startswith(b"\xef\xbb\xbf")
        assert b"\n" not in file.read_bytes().replace(b"\r\n", b"")
    disconnect(["claude"])
    assert host_files(home) == before


@pytest.mark.parametrize("text", CONFIGS)
@pytest.mark.parametrize("later", ["", '\n# Added later\n[profiles.fast]\nmodel = "small"\n'])
def test_toml_keeps_its_comments_and_later_edits(home, text, later):
    write(home, {".codex/config.toml": text})
    file = home / ".codex/config.toml"
    assert not connect(["codex"]).failures
    assert data_of(file)["mcp_servers"]["lorewell"]["env"] == {"LOREWELL_SERVICE": "off"}
    assert not connect(["codex"]).changes
    file.write_bytes(file.read_bytes() + later.encode())
    disconnect(["codex"])
    assert file.read_bytes().decode().split() == (text + later).split()
    assert later or file.read_bytes() == text.encode()


def test_uninstall_keeps_what_was_added_since(home):
    write(home, {".claude/settings.json": json.dumps({"hooks": {"Stop": [FOREIGN]}}, indent=2)})
    connect(["claude"])
    file, notes = home / ".claude/settings.json", home / ".claude/CLAUDE.md"
    settings = data_of(file) | {"model": "large"}
    settings["hooks"]["SessionEnd"][0]["hooks"] += FOREIGN["hooks"]
    settings["permissions"]["allow"].append("Read")
    file.write_text(json.dumps(settings, indent=2))
    notes.write_text("Above.\n\n" + notes.read_text() + "Below.\n")
    disconnect()
    hooks = {"Stop": [FOREIGN], "SessionEnd": [FOREIGN]}
    kept = {"hooks": hooks, "permissions": {"allow": ["Read"]}, "model": "large"}
    assert file.read_text() == json.dumps(kept, indent=2)
    assert notes.read_text() == "Above.\nBelow.\n"


def test_uninstall_needs_no_record(home):
    write(home, {".gemini/settings.json": '{\n  "theme": "dark"\n}\n'})
    before = host_files(home)
    connect(["gemini"])
    (home / ".lorewell/installed.json").unlink()
    disconnect()
    assert host_files(home) == before


def test_an_upgrade_keeps_each_hook_in_its_place(home, monkeypatch):
    connect(["codex"])
    file = home / ".codex/hooks.json"
    hooks = data_of(file)
    hooks["hooks"]["Stop"].append(FOREIGN)
    file.write_text(json.dumps(hooks))
    monkeypatch.setenv("LOREWELL_PERSONA", "night owl")
    connect(["codex"])
    ours, theirs = commands(file, "Stop")
    assert "LOREWELL_PERSONA='night owl'" in ours and theirs == "other-tool start"
    server = data_of(home / ".codex/config.toml")["mcp_servers"]["lorewell"]
    assert server["env"]["LOREWELL_PERSONA"] == "night owl"
    assert "LOREWELL_PERSONA" in server["env_vars"]


def test_links_and_modes_survive_and_a_backup_is_private(home):
    write(home, {"dotfiles/settings.json": '{"a": 1}\n'})
    real, link = home / "dotfiles/settings.json", home / ".gemini/settings.json"
    real.chmod(0o640)
    link.parent.mkdir()
    link.symlink_to(real)
    connect(["gemini"])
    assert link.is_symlink() and real.stat().st_mode & 0o777 == 0o640
    assert data_of(real)["mcpServers"]["lorewell"]["command"] == str(BIN / "lorewell-mcp")
    (backup,) = (home / ".lorewell/backups").iterdir()
    assert backup.read_text() == '{"a": 1}\n' and backup.stat().st_mode & 0o777 == 0o600


@pytest.mark.parametrize(
    ("path", "content", "cause"),
    [
        (".claude/settings.json", '{\n"a": 1\n"b": 2}', "line 3"),
        (".claude/settings.json", '{"hooks": []}', "`hooks` should be a table"),
        (".claude/settings.json", "{}".encode("utf-16"), "not UTF-8"),
        (".claude/settings.json", '{"a":' + "[" * 100_000, "too deeply"),
        (".claude/CLAUDE.md", "<!-- lorewell:begin -->\nMine.\n", "lorewell:end"),
    ],
    ids=range(5),
)
def test_a_bad_file_stops_its_own_host_only(home, path, content, cause):
    write(home, {path: content})
    before = tree(home / ".claude")
    plan = connect(["claude", "gemini"])
    assert cause in plan.failures[0] and path in plan.failures[0]
    assert tree(home / ".claude") == before and not (home / ".claude.json").exists()
    assert [host.name for host in plan.hosts] == ["gemini"]


def test_skills_of_the_user_are_left_and_shared_ones_wait_for_the_last_host(home):
    own, edited = (home / f".agents/skills/lorewell-{name}/SKILL.md" for name in ("tidy", "recall"))
    write(home, {own.relative_to(home): "Mine."})
    assert "left alone" in connect(["codex", "gemini"]).notes[1]
    edited.write_text(edited.read_text() + "And this.\n")
    disconnect(["codex"])
    assert len(tree(home / ".agents")) == 7
    connect(["gemini"])
    disconnect(["gemini"])
    assert len(tree(home / ".agents")) == 2
    assert own.read_text() == "Mine." and edited.read_text().endswith("And this.\n")


def test_opencode_is_not_made_to_lose_the_instructions_that_it_falls_back_on(home):
    write(home, {".claude/CLAUDE.md": "Be brief.\n", ".config/opencode/opencode.jsonc": "{}"})
    connect(["opencode"])
    assert set(tree(home / ".config/opencode")) == {"opencode.jsonc", "plugins/lorewell.js"}
    assert "memory_search" in (home / ".claude/CLAUDE.md").read_text()


def test_project_level_and_single_parts(home, repo):
    connect(["claude"], Choices(project=repo, parts=["instructions, MCP"]))
    assert set(tree(repo)) == {".mcp.json", "CLAUDE.md", ".claude/settings.local.json"}
    assert not (home / ".claude").exists()
    disconnect([], Choices(project=repo))
    assert tree(repo) == {}
    with pytest.raises(Invalid, match="Did you mean codex"):
        connect(["codx"])


@pytest.mark.slow
def test_the_hosts_own_memory_goes_off_only_when_asked_and_comes_back(home):
    write(home, {".codex/config.toml": "[features]\nmemories = true\n"})
    before = host_files(home)
    assert "--disable-host-memory" in run("install", "claude", "codex", "--yes").stdout
    assert "autoMemoryEnabled" not in data_of(home / ".claude/settings.json")
    run("install", "claude", "codex", "--yes", "--disable-host-memory")
    assert data_of(home / ".claude/settings.json")["autoMemoryEnabled"] is False
    assert data_of(home / ".codex/config.toml")["features"] == {"memories": False}
    run("uninstall", "--yes")
    assert host_files(home) == before


def test_nothing_is_written_by_a_dry_run_or_without_consent(home):
    (home / ".gemini").mkdir()
    assert '+    "BeforeAgent": [' in run("install", "--dry-run").stdout
    assert "--yes" in run("install", ok=False).stderr
    assert [path.name for path in home.rglob("*")] == [".gemini"]


@pytest.mark.slow
def test_a_server_token_stays_out_of_the_hosts_files(home):
    url = "http://127.0.0.1:8765"
    assert "token" in run("install", "claude", "--server", url, "--yes", ok=False).stderr
    run_json("install", "claude", "--server", url + "/", "--token", "made-up-token", "--yes")
    assert f"LOREWELL_SERVER={url} " in commands(home / ".claude/settings.json", "Stop")[0]
    (holder,) = (path for path, data in tree(home).items() if b"made-up-token" in data)
    assert holder.startswith(".lorewell/") and (home / holder).stat().st_mode & 0o777 == 0o600


@pytest.mark.slow
def test_commands_work_from_an_odd_folder_and_are_harmless_once_it_is_gone(home, wiki, repo):
    run("add", "--title", "Use pnpm", "Never npm.")
    folder = home / "it's $here"
    folder.symlink_to(BIN)
    settings = {"LOREWELL_SERVICE": "off"}
    launch = Launch(f"{folder}/lorewell-hook", f"{folder}/lorewell-mcp", settings)
    options = {"capture_output": True, "text": True, "env": {"HOME": str(home), "PATH": os.defpath}}
    event = json.dumps({"hook_event_name": "SessionStart", "cwd": str(repo), "session_id": "a"})
    hook = ["sh", "-c", launch.hook_command("gemini")]
    assert "Never npm." in subprocess.run(hook, input=event, **options).stdout
    folder.unlink()
    done = subprocess.run(hook, input=event, **options)
    assert (done.returncode, done.stdout, done.stderr) == (0, "", "")
    server = launch.unfailing_server()
    hello = '{"jsonrpc":"2.0","id":0,"method":"initialize"}\n{"method":"tools/list","id":"a"}\n'
    answers = subprocess.run([server["command"], *server["args"]], input=hello, **options).stdout
    first, second = map(json.loads, answers.splitlines())
    assert first["result"]["serverInfo"]["name"] == "lorewell"
    assert (second["id"], second["result"]) == ("a", {"tools": []})


@pytest.mark.parametrize(
    ("name", "variable", "file"),
    [
        ("kimi", "KIMI_CODE_HOME", "config.toml"),
        ("grok", "GROK_HOME", "hooks/lorewell.json"),
        ("kiro", "KIRO_HOME", "hooks/lorewell.json"),
        ("copilot", "COPILOT_HOME", "skills/lorewell-recall/SKILL.md"),
    ],
)
def test_a_variable_moves_a_hosts_folder(home, monkeypatch, name, variable, file):
    usual = HOSTS[name].folder()
    monkeypatch.setenv(variable, str(home / "moved"))
    connect([name])
    assert (home / "moved" / file).exists() and not usual.exists()


def test_the_hooks_of_vs_code_are_no_sign_of_copilot_cli(home):
    connect(["vscode"])
    assert (home / ".copilot/hooks").is_dir() and not HOSTS["copilot"].is_found()


@pytest.mark.parametrize("agents", ["Use pnpm.\n", "\ufeffUse pnpm.\r\n"])
def test_a_new_claude_md_imports_the_agents_md_that_it_would_hide(repo, agents):
    write(repo, {"AGENTS.md": agents})
    file, before, here = repo / "CLAUDE.md", tree(repo), Choices(project=repo)
    connect(["claude", "codex"], here)
    assert "@AGENTS.md" in file.read_text().splitlines()
    disconnect([], here)
    assert tree(repo) == before
    connect(["claude"], here)
    file.write_text("Mine.\n\n" + file.read_text())
    assert not connect(["claude"], here).changes


@pytest.mark.parametrize("kind", ["own", "link", "neither"])
def test_no_import_is_added_where_nothing_is_hidden(repo, kind):
    write(repo, {} if kind == "neither" else {"AGENTS.md": "Use pnpm.\n"})
    write(repo, {"CLAUDE.md": "Mine.\n"} if kind == "own" else {})
    if kind == "link":
        (repo / "CLAUDE.md").symlink_to("AGENTS.md")
    connect(["claude", "codex"], Choices(project=repo))
    assert not connect(["claude", "codex"], Choices(project=repo)).changes
    assert "@AGENTS.md" not in (repo / "CLAUDE.md").read_text()
