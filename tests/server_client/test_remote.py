"""Another machine, whose hooks and MCP go to the server."""

import json
import os
import sys
from pathlib import Path

import pytest

from lorewell.client import servers
from lorewell.hosts.dialects import dialect_of, read_event
from lorewell.memory.admin import projects
from lorewell.memory.pages import additions
from lorewell.server_client import spool
from lorewell.server_client.link import Link, Post
from lorewell.server_client.screening import screened
from support import eventually, repository, run, tree, write
from support.relay import Relay
from support.serving import Served
from support.transcripts import Recorded

PAYLOADS = Path(__file__).parents[1] / "data/payloads"
KEY = "ghp_" + "a1B2" * 9


class Laptop:
    def __init__(self, server, home, monkeypatch):
        self.home = home / "laptop"
        self.repo = repository(self.home / "src/store", "https://example.com/acme/shop")
        monkeypatch.setenv("LOREWELL_HOME", str(self.home / ".lorewell"))
        monkeypatch.setenv("LOREWELL_SERVER", server.url)
        servers.remember(server.url, server.token("laptop"))

    def hook(self, name, session="one", **fields):
        """The worker itself, so that no deadline cuts the test short."""
        payload = {"hook_event_name": name, "session_id": session, "cwd": str(self.repo), **fields}
        worker = ("-m", "lorewell.server_client.hook_worker", "claude", "", os.urandom(4).hex())
        return run(*worker, program=sys.executable, input=json.dumps(payload)).stdout

    def spooled(self):
        return [file.read_text() for file in sorted(self.home.rglob("spool/*"))]


@pytest.fixture
def laptop(served, memory, home, monkeypatch):
    additions.add(
        memory, "Prices are cents", "Store prices as integer cents.", fields={"type": "rule"}
    )
    return Laptop(served, home, monkeypatch)


def captured(wiki):
    database = wiki.state.database
    return [text for (text,) in database.rows("SELECT text FROM events ORDER BY id")]


@pytest.mark.slow
def test_a_session_is_briefed_captured_and_handed_on(laptop, wiki):
    write(laptop.repo, {".lorewell.toml": '[capture]\nignore_paths = ["private/**"]\n'})
    assert "integer cents" in laptop.hook("SessionStart")
    laptop.hook("UserPromptSubmit", prompt=f"Fix the coupon drift with {KEY}")
    for path in ("private/pay.py", "cart.py"):
        laptop.hook("PostToolUse", tool_name="Edit", tool_input={"file_path": path})
    laptop.hook("SessionEnd")
    assert captured(wiki) == [
        "Fix the coupon drift with [REDACTED:token]",
        f"{laptop.repo}/cart.py",
    ]
    eventually(lambda: any("projects/shop/_handoffs" in path for path in tree(wiki.root)))
    assert "coupon drift" in laptop.hook("SessionStart", "two")
    assert not (laptop.home.parent / "lorewell").exists()


def test_the_hook_command_reaches_the_server(laptop, wiki):
    payload = {"hook_event_name": "UserPromptSubmit", "cwd": str(laptop.repo), "prompt": "Hello"}
    run("claude", program="lorewell-hook", input=json.dumps(payload))
    assert eventually(lambda: captured(wiki)) == ["Hello"]


def test_with_capture_off_there_is_recall_and_no_record(laptop, wiki):
    write(laptop.repo, {".lorewell.toml": "[capture]\nenabled = false\n"})
    assert "integer cents" in laptop.hook("UserPromptSubmit", prompt="Are prices integer cents?")
    assert captured(wiki) == []


@pytest.mark.slow
def test_work_waits_while_the_server_is_away(laptop, served, wiki):
    served.__exit__()
    assert laptop.hook("UserPromptSubmit", prompt=f"First {KEY}") == ""
    with Relay(cwd=laptop.repo) as relay:
        assert "queued" in relay.call("memory_write", title="Offline", body=f"Kept {KEY}")
        assert "cannot be reached" in relay.result("memory_search")["content"][0]["text"]
        assert len(laptop.spooled()) == 2 and KEY not in "".join(laptop.spooled())
        with Served(wiki, served.port):
            laptop.hook("UserPromptSubmit", prompt="Second")
            assert "projects/shop/notes/offline.md" in relay.call("memory_search", query="kept")
    assert captured(wiki) == ["First [REDACTED:token]", "Second"] and laptop.spooled() == []


@pytest.mark.slow
def test_the_laptop_reads_its_transcript_for_the_server(laptop, memory, wiki):
    host = Recorded(memory, cwd=laptop.repo)
    laptop.hook("UserPromptSubmit", prompt="Add a date picker")
    host.write("user", "Add a date picker")
    host.reject("Bash", {"command": "npm i picker"}, f"Not npm, and not with {KEY}")
    host.say("It is in.")
    laptop.hook("Stop", last_assistant_message="It is in.", transcript_path=str(host.file))
    assert captured(wiki)[1:] == ["Not npm, and not with [REDACTED:token]", "It is in."]


def test_a_server_never_opens_a_transcript_that_a_client_names(ann, memory, wiki):
    host = Recorded(memory)
    host.write("user", "Hello")
    host.reject("Bash", {"command": "ls"}, "A zebra on the server's disk")
    for name in ("UserPromptSubmit", "Stop"):
        payload = {"hook_event_name": name, "session_id": "s", "prompt": "Hello"}
        payload["transcript_path"] = str(host.file)
        ann.post("/api/hooks/claude", json={"payload": payload, "key": name}).raise_for_status()
    assert captured(wiki) == ["Hello"]


def test_repositories_of_one_name_stay_apart(ann, memory):
    for title, owner in (("One", "acme"), ("Two", "acme"), ("Three", "zeta"), ("Four", "zeta")):
        headers = {"Lorewell-Remote": f"git@example.com:{owner}/api.git"}
        ann.post("/api/pages", json={"title": title, "body": "x"}, headers=headers)
    found = [(p.name, p.pages, p.remotes) for p in projects.list_projects(memory)]
    assert found == [
        ("api", 2, ["example.com/acme/api"]),
        ("zeta-api", 2, ["example.com/zeta/api"]),
    ]


@pytest.mark.parametrize("host", ["claude", "codex", "gemini"])
def test_screening_keeps_each_events_meaning(memory, host):
    dialect = dialect_of(host)
    files = [file for file in (PAYLOADS / host).glob("*.json") if file.name[0].isupper()]
    for payload in (file.read_bytes() for file in files):
        event = read_event(dialect, payload)
        sent = json.dumps(screened(memory, dialect, payload, event.name))
        again = read_event(dialect, sent.encode(), event.name)
        assert (again.session, again.cwd, again.text) == (event.session, event.cwd, event.text)
        assert essence(again.tool) == essence(event.tool) and "transcript" not in sent
    assert files


def essence(use):
    return use and (use if use.command else (use.read, use.edited, use.wrote, use.failed))


def test_a_files_content_never_leaves(memory):
    payload = {"tool_name": "Write", "tool_input": {"file_path": "/a.py", "content": "private"}}
    payload |= {"tool_response": {"content": "private"}}
    sent = screened(memory, dialect_of("claude"), json.dumps(payload).encode(), "PostToolUse")
    assert sent == {"tool_name": "Write", "tool_input": {"file_path": "/a.py"}}


def test_events_give_way_to_a_page_when_too_much_waits(monkeypatch):
    monkeypatch.setattr(spool, "MAX_WAITING", 3)
    waiting = spool.Spool(Link("http://127.0.0.1:1"))
    for path in ("/api/pages", "/api/hooks/claude", "/api/hooks/codex", "/api/handoffs"):
        waiting.add(Post(path, {}))
    paths = [json.loads(file.read_text())["path"] for file in waiting.waiting()]
    assert paths == ["/api/pages", "/api/hooks/codex", "/api/handoffs"]
