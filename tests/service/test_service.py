import json
import os
import shutil
import signal
import socket
import subprocess
from concurrent.futures import ThreadPoolExecutor

import pytest

from lorewell.client import locations, wire
from lorewell.memory.pages import additions
from lorewell.memory.search import reader
from lorewell.service.listener import running_pid
from support import BIN, eventually, hang, run, run_json, write
from support.relay import Relay

pytestmark = pytest.mark.usefixtures("service")


def pid():
    return running_pid(locations.home(), locations.wiki())


def started():
    wire.start_service(locations.wiki())
    eventually(lambda: wire.ask(locations.wiki(), {"kind": "status"}, 5, 5))
    return pid()


def start_hook(cwd):
    event = {"hook_event_name": "SessionStart", "session_id": os.urandom(4).hex(), "cwd": str(cwd)}
    return run("claude", program="lorewell-hook", input=json.dumps(event)).stdout


@pytest.mark.slow
def test_the_first_client_starts_it_and_only_its_owner_can_reach_it(wiki):
    assert run_json("service", "status")["pid"] is None
    run("search", "x")
    assert eventually(pid) == run_json("service", "status")["pid"]
    address = locations.run_file(locations.home(), locations.wiki(), "sock")
    assert (
        os.stat(address).st_mode & 0o077 == os.stat(os.path.dirname(address)).st_mode & 0o077 == 0
    )
    run("service", "stop")
    assert pid() is None


@pytest.mark.slow
def test_with_the_service_off_nothing_is_started(memory, monkeypatch, repo):
    monkeypatch.setenv("LOREWELL_SERVICE", "off")
    with Relay() as relay:
        relay.call("memory_write", title="Cents", body="Use cents.")
        write(memory.wiki.root, {"a.md": "apple"})
        assert "a.md" in relay.call("memory_search", query="apple")
    assert "Use cents." in start_hook(repo)
    run("search", "x")
    assert not (memory.wiki.home / "run").exists()


@pytest.mark.slow
def test_many_sessions_share_one_service_which_exits_when_they_have_gone(wiki):
    write(wiki.home, {"config.toml": "[service]\nidle_seconds = 1"})
    relays = [Relay() for _ in range(20)]
    for relay in relays:
        relay.greet()
    assert run_json("service", "status")["pid"] == pid() is not None
    for relay in relays[:10]:
        relay.process.kill()
    assert [relay.close() for relay in relays] == [-signal.SIGKILL] * 10 + [0] * 10
    eventually(lambda: pid() is None)


@pytest.mark.slow
@pytest.mark.parametrize("what", ["root", "home"])
def test_it_exits_when_its_wiki_or_home_disappears(wiki, what):
    service = subprocess.Popen([BIN / "lorewell", "watch"], stderr=subprocess.DEVNULL)
    eventually(lambda: wire.ask(locations.wiki(), {"kind": "status"}, 5, 5))
    getattr(wiki, what).rename(wiki.root.with_name("gone"))
    assert service.wait(30) == 0


def test_it_gives_way_to_a_newer_client(wiki):
    started()
    assert wire.request(locations.wiki(), {"kind": "status", "version": "99.0.0"}, 5) is None
    eventually(lambda: pid() is None)


@pytest.mark.slow
def test_a_client_that_hangs_up_or_talks_nonsense_harms_no_other(wiki):
    first = started()
    for data in (b"", b"\0\0\0\x09cut", b"\xff" * 40, b"\0\0\0\x01N"):
        with socket.socket(socket.AF_UNIX) as client:
            wire.at_address(
                locations.run_file(locations.home(), locations.wiki(), "sock"), client.connect
            )
            client.sendall(data)
    with Relay() as relay:
        relay.write("not json")
        assert relay.receive()["error"]["code"] == -32700
        relay.call("memory_search", query="x")
    assert pid() == first


@pytest.mark.slow
def test_an_open_connection_sees_a_save_and_survives_a_restart(memory):
    with Relay() as relay:
        relay.call("memory_search", query="apple")
        write(memory.wiki.root, {"a.md": "apple"})
        eventually(lambda: "a.md" in relay.call("memory_search", query="apple"))
        first = pid()
        os.kill(first, signal.SIGSTOP)
        relay.send("tools/call", name="memory_write", arguments={"title": "T", "body": "once"})
        os.kill(first, signal.SIGKILL)
        assert not relay.receive()["result"]["isError"]
        assert "once" in relay.call("memory_read", ref="T")
    assert pid() not in (None, first)


@pytest.mark.slow
def test_two_servers_and_a_command_save_at_once(memory, monkeypatch):
    additions.add(memory, "Log", "")
    through_service = Relay()
    monkeypatch.setenv("LOREWELL_SERVICE", "off")

    def save(name, relay):
        with relay:
            for number in range(20):
                relay.call("memory_write", ref="Log", append=f"{name} {number}")

    with ThreadPoolExecutor() as pool:
        jobs = [pool.submit(save, "a", through_service), pool.submit(save, "b", Relay())]
        run("edit", "Log", "--append", "c")
        for job in jobs:
            job.result()
    assert len(set(reader.read(memory, "Log").body.splitlines())) == 41


@pytest.mark.slow
def test_nothing_depends_on_who_started_it(memory, home, model_dir):
    additions.add(memory, "Mine", "apple")
    run("--keyword-only", "--persona", "ops", "search", "x", cwd=home)
    eventually(lambda: wire.ask(locations.wiki(), {"kind": "status"}, 5, 5))
    found = run_json("search", "apple")
    assert (found["mode"], len(found["hits"])) == ("hybrid", 1)
    found = run_json("--keyword-only", "search", "apple", cwd=home)
    assert (found["mode"], found["hits"]) == ("keyword", [])


def test_a_deep_home_still_works(wiki, monkeypatch, home):
    monkeypatch.setenv("LOREWELL_HOME", str(home / ("deep/" * 40)))
    monkeypatch.setenv("LOREWELL_WIKI", str(wiki.root))
    assert started() == run_json("service", "status")["pid"]


@pytest.mark.slow
def test_where_it_cannot_start_everything_still_works(memory, repo):
    additions.add(memory, "Cents", "Use cents.")
    (memory.wiki.home / "run").touch()
    assert len(run_json("search", "cents")["hits"]) == 1
    with Relay() as relay:
        assert "Use cents." in relay.call("memory_search", query="cents")
    eventually(lambda: "Use cents." in start_hook(repo))


def test_a_hung_service_holds_nobody_up_and_can_be_stopped(memory, repo):
    additions.add(memory, "Cents", "Use cents.")
    hang(started())
    eventually(lambda: "Use cents." in start_hook(repo))
    assert len(run_json("search", "cents")["hits"]) == 1
    run("service", "stop")
    assert pid() is None


def test_it_outlives_the_loss_of_its_caches(memory):
    additions.add(memory, "Cents", "Use cents.")
    first = started()
    shutil.rmtree(memory.wiki.home / "cache", ignore_errors=True)
    assert len(run_json("search", "cents")["hits"]) == 1
    assert pid() == first


def test_an_outside_edit_is_committed_once_it_settles(memory):
    started()
    write(memory.wiki.root, {"a.md": "by hand"})
    eventually(lambda: memory.wiki.history.log("a.md"), seconds=60)


@pytest.mark.slow
def test_a_repository_cannot_plant_a_module(memory, repo):
    additions.add(memory, "Cents", "Use cents.")
    write(repo, {"lorewell/__init__.py": "open('ran', 'w')", "json.py": "open('ran', 'w')"})
    eventually(lambda: "Use cents." in start_hook(repo))
    assert not (repo / "ran").exists()


def test_a_spawned_process_leads_its_own_session_on_any_build_of_python(monkeypatch):
    monkeypatch.delattr(os, "posix_spawn")
    with wire.spawn(["sleep", "60"], {}) as child:
        session = os.getsid(child.pid)
        child.kill()
    assert session == child.pid
