"""What reaches the model in the real hosts, after `lorewell install` and nothing else."""

import itertools

import pytest

from lorewell.client import wire
from lorewell.memory.mail import handoffs
from lorewell.memory.pages import additions
from support import BIN, eventually, run, run_json, write
from support.hosts import drive, install_hosts, reading, running

pytestmark = pytest.mark.hosts
HOSTS = ["claude", "codex", "gemini", "opencode"]
# By design a hook gives up after a second or less, which a busy machine can take. So a turn
# that depends on a hook's deadline may be played again, as a new session.
ATTEMPTS = 3


@pytest.fixture(scope="session", autouse=True)
def programs():
    install_hosts()


@pytest.fixture(autouse=True)
def installed(home, memory, service, model_dir):
    for folder in (".claude", ".codex", ".gemini", ".config/opencode"):
        (home / folder).mkdir(parents=True)
    assert set(HOSTS) <= set(run_json("install", "--yes")["hosts"])


@pytest.fixture
def crowded(memory):
    """Pinned rules fill the briefing, so any other page has to be recalled."""
    with memory.change("Add rules"):
        for number in range(60):
            body = f"Indent with tabs in module {number}, and keep its lines short."
            additions.add(
                memory, f"Style {number}", body, fields={"pinned": "true", "type": "rule"}
            )


def warm(memory):
    run("index")
    wire.start_service(root := str(memory.wiki.root))
    eventually(lambda: wire.ask(root, {"kind": "status"}, 2, 5), 90)


def until_seen(texts, turn):
    for _ in range(ATTEMPTS):
        requests = turn()
        if not (missing := [text for text in texts if text not in requests[-1]]):
            return requests
    pytest.fail(f"The model never saw {missing}.\n{run('doctor').stdout}")


@pytest.mark.parametrize("host", HOSTS)
def test_briefing_prompt_recall_and_file_recall(host, home, memory, repo, crowded):
    write(repo, {"src/cart.ts": "export const total = 0;\n"})
    deploying = (
        "Deploy the shop to staging with `make ship-it`, and only ever from the main branch."
    )
    cents = (
        "Totals are integer cents, since adding floats lost a cent on large orders with coupons."
    )
    additions.add(memory, "How we deploy the shop to staging", deploying)
    additions.add(memory, "Cart totals", cents, fields={"files": "src/cart.ts"})
    warm(memory)
    prompt, calls = "How do we deploy the shop to staging?", [reading(host, repo / "src/cart.ts")]
    texts = ["Indent with tabs", "make ship-it", "integer cents"]
    requests = until_seen(texts, lambda: drive(host, home, repo, prompt, calls))
    titling = [request for request in requests if "You are a title generator" in request]
    assert not any("Indent with tabs" in request for request in titling)
    first = next(r for r in requests if "make ship-it" in r and r not in titling)
    assert "Indent with tabs" in first and "integer cents" not in first
    assert "lorewell:begin" in first or "Lorewell keeps this user" in first
    assert "lorewell-recall" in first


@pytest.mark.parametrize("host", HOSTS)
def test_mcp_round_trip_from_a_cold_service(host, home, memory, repo):
    assert run_json("service", "status")["pid"] is None
    calls = [
        ("mcp__lorewell__memory_write", {"title": "Queue choice", "body": "Jobs use Postgres."}),
        ("mcp__lorewell__memory_search", {"query": "jobs queue"}),
    ]
    last = drive(host, home, repo, "Note our choice.", calls)[-1]
    assert "Saved Queue choice at projects/shop/notes/queue-choice.md" in last
    assert "Jobs use Postgres." in last.partition("Results 1-")[2]
    assert run_json("show", "queue-choice")["header"]["agent"].startswith(host)


@pytest.mark.parametrize(("first", "second"), list(itertools.pairwise([*HOSTS, HOSTS[0]])))
def test_a_handoff_passes_from_one_host_to_another(first, second, home, memory, repo):
    def has_handoff():
        memory.wiki.refresh()
        return handoffs.list_handoffs(memory.acting())

    def both():
        drive(first, home, repo, "Port the coupon code.", reply="Ported; the zebra test is left.")
        eventually(has_handoff, 60)
        return drive(second, home, repo, "Carry on.")

    warm(memory)
    last = until_seen([f"Handoff from {first}"], both)[-1]
    assert "the zebra test is left" in last.partition("Handoff from")[2]


def test_codex_gets_what_a_claude_session_that_saved_nothing_was_told_and_found(home, memory, repo):
    def both():
        calls = [("Bash", {"command": c}) for c in ("nosuchwrapper printf fine", "printf fine")]
        prompt = "Print the status. Never use pip here. Remember that."
        reminded = drive("claude", home, repo, prompt, calls, shell=True)
        eventually(lambda: run_json("inbox")["proposals"], 60)
        failing = [("exec_command", {"cmd": "nosuchwrapper printf fine"})]
        return reminded, drive("codex", home, repo, "Carry on.", failing)

    warm(memory)
    for _ in range(ATTEMPTS):
        claude, codex = both()
        if "worked without `nosuchwrapper`" in codex[-1]:
            break
    assert "save it now with memory_write" in claude[-1]
    assert "## Never use pip here. (rule, " in codex[0]
    assert "worked without `nosuchwrapper`: `printf fine`" in codex[-1]


@pytest.mark.parametrize("host", HOSTS)
def test_a_guard_holds_a_command_once(host, home, memory, repo, crowded):
    fields = {"commands": "expr 40", "guard": "true"}
    additions.add(memory, "Ask before sums", "They wake the accountant.", fields=fields)
    warm(memory)
    calls = [running(host, "expr 40000 + 1; expr 40 + 424202")] * 2
    held = ["the user set a guard on it", "They wake the accountant."]
    requests = until_seen(
        [*held, "424242"], lambda: drive(host, home, repo, "Go.", calls, shell=True)
    )
    assert "424242" not in next(request for request in requests if held[0] in request)


def test_opencode_recalls_on_a_failed_command(home, memory, repo, crowded):
    additions.add(memory, "Stale lock", "ELOCKHELD means that the build's lock file has to go.")
    warm(memory)
    calls = [("bash", {"command": "echo Error: ELOCKHELD; exit 3", "description": "Build"})]
    until_seen(["lock file has to go"], lambda: drive("opencode", home, repo, "Go on.", calls))


def test_a_page_saved_through_mcp_reaches_the_next_session_by_the_hook(home, memory, repo):
    page = {"title": "Release day", "body": "Releases go out on Tuesdays.", "type": "rule"}
    drive("claude", home, repo, "Keep that.", [("mcp__lorewell__memory_write", page)])
    until_seen([page["body"]], lambda: drive("claude", home, repo, "Hello."))


@pytest.mark.parametrize("host", HOSTS)
def test_a_host_still_works_once_lorewell_is_gone(host, home, repo):
    for name in (
        ".claude.json",
        ".config/opencode/opencode.json",
        ".config/opencode/plugins/lorewell.js",
        *(f".{host}/{file}" for file in ("settings.json", "hooks.json", "config.toml")),
    ):
        if (file := home / name).exists():
            file.write_text(file.read_text().replace(str(BIN), str(home / "gone")))
    assert "Still there?" in drive(host, home, repo, "Still there?")[-1]


def test_codex_starts_with_a_bad_config_and_no_wiki(home, memory, repo):
    write(home, {".lorewell/config.toml": "not toml"})
    memory.wiki.root.rename(home / "moved")
    assert "Still there?" in drive("codex", home, repo, "Still there?")[-1]


@pytest.mark.parametrize("host", ["claude", "gemini"])
def test_at_project_level(host, home, memory, repo):
    run("uninstall", "--yes")
    run("install", host, "--level", "project", "--yes")
    additions.add(memory, "Release day", "Releases go out on Tuesdays.")
    warm(memory)
    calls = [("mcp__lorewell__memory_search", {"query": "release"})]
    *_, last = until_seen(["Results 1-1"], lambda: drive(host, home, repo, "Hello.", calls))
    assert "Releases go out on Tuesdays." in last.partition("Results 1-1")[0]
