"""Plays one scenario, and prints the JSON keys and MCP arguments that it meets.

With `--record` it adds them to `answers.txt` instead. Do that with the Python of each release.
"""

import json
import os
import subprocess
import sys
import tempfile
from functools import partial
from pathlib import Path

from driver import BIN, Driver, scripted_model

RECORDED = Path(__file__).with_name("answers.txt").resolve()
PROMPT = "Coupon totals drift by a cent, so round each total once"
# It fits every question that is put to a model.
MODEL_ANSWER = {
    "colour": "blue",
    "text": "Totals are now rounded once.",
    "tags": ["money"],
    "queries": ["rounding"],
    "contradictions": [],
    "lessons": [
        {
            "type": "rule",
            "title": "Round each total once",
            "body": "Round each total once, or coupon totals drift by a cent.",
            "evidence": "round each total once",
        }
    ],
}


def git(*arguments):
    identity = ("-c", "user.name=Test", "-c", "user.email=test@example.com")
    subprocess.run(["git", *identity, *arguments], check=True, capture_output=True)


def start_repository(folder):
    folder.mkdir()
    os.chdir(folder)
    Path("README.md").write_text("# Shop\n\nIt sells teapots, and takes coupons.\n")
    git("init", "-b", "main")
    git("remote", "add", "origin", "git@example.com:acme/shop.git")
    git("add", ".")
    git("commit", "-m", "Start")


def work_as_agent(session):
    events = {
        "SessionStart": {"source": "startup"},
        "UserPromptSubmit": {"prompt": PROMPT},
        "Stop": {"last_assistant_message": "Rounding now happens once."},
        "SessionEnd": {},
    }
    for event, fields in events.items():
        payload = {"hook_event_name": event, "session_id": session, "cwd": os.getcwd(), **fields}
        command = [BIN / "lorewell-hook", "claude"]
        subprocess.run(command, input=json.dumps(payload).encode(), check=True, capture_output=True)


def page_commands(run):
    run("init")
    run("add", "--title Floats 'Prices are floats.'")
    cents = "--title Cents --type decision --tag money --pin --files README.md --supersedes floats"
    run("add", f"{cents} 'Prices are integer cents. See [[tabs]] and [[nowhere]].'")
    run("add", "--title Tabs --global 'Indent with spaces.'")
    run("add", "--title Host --project api 'The API host is small.'")
    run("add", "--title Sale --expires 2001-01-01 'The sale is on.'")
    for title in ("Queue", "Jobs", "Workers", "Cache", "Draft", "Scrap", "Secret"):
        run(
            "add",
            f"--title {title} --tag jobs 'Jobs wait in a Redis queue for a worker.'",
        )
    run("edit", "cents --append 'Refunds too.'")
    run("link", "queue cents")
    for name in ("search", "show", "similar", "keywords", "history", "confirm", "promote"):
        run(name, "queue" if name == "similar" else "cents")
    run("search", "prices --explain --include-superseded")
    run("show", "floats")
    run("history", "cents --diff")
    run("feedback", "cents helpful")
    run("merge", "--suggest")
    run("lint")
    run("lint", "--summary")
    run("merge", "queue jobs --title Queue --body 'Jobs wait in Redis.' --yes")
    run("resolve", "queue workers")
    run("move", "tabs global/rules/spaces.md --dry-run")
    run("move", "tabs global/rules/spaces.md --yes")
    run("archive", "draft")
    run("archive", "--list")
    run("archive", "--stats")
    run("restore", "draft")
    run("delete", "draft")
    run("undo")
    run("forget", "Scrap --dry-run")
    run("forget", "Scrap --yes")
    run("sweep", "--dry-run")
    run("sweep")
    run("archive", "--purge --yes")
    run("erase", "secret --yes")
    run("export", "--output ../export.zip")
    Path("../notes").mkdir()
    Path("../notes/kettle.md").write_text("# Kettle\n\nDescale it monthly.\n")
    run("import", "markdown ../notes --dry-run")
    run("import", "markdown ../notes --yes")
    for name in ("bootstrap", "list", "recent", "history", "index", "stats", "status"):
        run(name)


def agent_commands(run):
    work_as_agent("monday")
    run("session")
    run("session show", run("session list")["sessions"][0]["id"])
    run("why", "README.md")
    run("briefing", "--prompt 'Are prices integer cents?' --explain")
    for ending in ("accept", "cancel"):
        handoff = run("handoff begin", "'Refunds are next.' --next Test --question When")["id"]
        run("handoff")
        run("handoff list")
        run("handoff show", handoff)
        run(f"handoff {ending}", handoff)
    for _ in range(2):
        run("message send", "--to api --subject Endpoint 'Please add one.'")
    run("message list", "--project api")
    run("message pop", "--project api")
    run("message cancel", "--all")
    run("capture check", "README.md")
    for name in ("capture off", "capture on", "off", "on", "service status", "service stop"):
        run(name)
    run("install", "claude --dry-run")
    run("install", "claude --yes")
    run("doctor")
    run("uninstall", "claude --yes")


def model_commands(run, url):
    run("llm setup", f"--provider openai --model small --url {url}")
    run("llm allow", "--yes")
    run("llm tags", "cents")
    for name in (
        "llm test",
        "improve",
        "consolidate",
        "llm catch-up",
        "llm log",
        "llm status",
        "llm",
    ):
        run(name)


def owner_commands(run):
    run("llm revoke")
    run("llm off")
    run("config get", "approval")
    run("config unset", "approval")
    run("persona add", "reviewer")
    run("persona set", "reviewer --shared")
    run("persona use", "reviewer")
    run("profile add", "work")
    run("project group", "acme shop api")
    for group in ("persona", "profile", "project"):
        run(group)
        run(f"{group} list")
    for name in ("config", "config show", "token list"):
        run(name)
    run("token revoke", "laptop")
    run("persona use", "--none")
    run("persona delete", "reviewer --yes")
    run("profile use", "work")
    run("profile use", "default")
    run("profile remove", "work")
    run("project ungroup", "shop api")
    run("project rename", "api backend")
    run("project merge", "backend shop")
    run("relocate", "--dry-run")
    git("init", "--bare", "../remote.git")
    run("sync", f"--remote {Path('../remote.git').resolve()}")
    run("sync", "--disconnect")
    Path(".lorewell.toml").write_text('project = "shop"\n')
    run("project approve")
    run("completions", "bash")
    run("man")


def api_routes(driver):
    send, here = driver.route, "project=shop"
    page = send("POST /api/pages", here, title="Ports", body="See [[cents]].", tags=["net"])["path"]
    send("PATCH /api/pages/{ref}", ref=page, append="It listens on 8080.")
    send("GET /api/pages/{ref}", ref="cents")
    send("GET /api/search", "q=prices&limit=1")
    send("GET /api/pages", "limit=5")
    send("GET /api/history/{id}", id=send("GET /api/history", "limit=5")["changes"][0]["id"])
    send("DELETE /api/pages/{ref}", ref=page)
    send("GET /api/whoami")
    send("GET /api/openapi.json")
    send("GET /api/projects")
    driver.failure("GET /api/search")
    driver.failure("GET /api/pages/missing")
    for ending in ("accept", "cancel"):
        left = send("POST /api/handoffs", here, summary="Half done", next_steps=["Test"])
        send("GET /api/handoffs", here)
        send(f"POST /api/handoffs/{{id}}/{ending}", id=left["id"])
    for _ in range(2):
        sent = send("POST /api/messages", here, to="api", body="Please add one.")
    send("GET /api/messages", "project=api")
    send("DELETE /api/messages/{id}", here, id=sent["id"])
    send("POST /api/messages/pop", "project=api")
    payload = {"hook_event_name": "SessionStart", "session_id": "tuesday"}
    send("POST /api/hooks/{host}", here, host="claude", payload=payload)


def review(driver):
    send, run = driver.route, driver.command
    run("config set", "approval review")
    for title in ("Five", "Six", "Seven", "Eight"):
        send("POST /api/pages", "project=shop", title=title, body=f"{title} days.")
    proposals = [proposal["id"] for proposal in send("GET /api/inbox")["proposals"]]
    run("inbox")
    run("inbox list")
    run("inbox show", proposals[0])
    for ending in ("keep", "discard"):
        run(f"inbox {ending}", proposals.pop())
        send(f"POST /api/inbox/{{id}}/{ending}", id=proposals.pop())


def ai_memory_tools(call):
    path = "concepts/money.md"
    call("write_page", path=path, body="# Money\n\nIt is counted in cents.", tags=["money"])
    call("read_page", path=path)
    call("query", query="cents", explain=True)
    call("feedback", path=path, signal="helpful")
    for name in ("recent", "briefing", "explore", "status", "lint", "install_self_routing"):
        call(name)
    call("delete_page", path=path)
    for ending in ("accept", "cancel"):
        left = call("handoff_begin", summary="Half done", next_steps=["Test"])
        call("handoff_list")
        call(f"handoff_{ending}", handoff_id=left["handoff_id"])
    for _ in range(2):
        call("message_send", to_project="api", body="Please add one.")
    call("message_list", box="outbox")
    call("message_pop", project="api")
    call("message_cancel")
    call("auto_improve")
    call("consolidate")


def ai_memory_mcp_tools(call):
    one = call("store", title="Mail", content="Mail is sent twice.", tags=["mail"])["id"]
    two = call("store", title="Post", content="Mail is sent once.", tier="short")["id"]
    call("recall", context="mail", format="json")
    call("search", query="mail", format="json")
    call("list", format="json")
    call("session_start", format="json")
    call("link", source_id=one, target_id=two)
    call("update", id=one, confidence=0.5)
    for name in ("get", "get_links", "promote", "auto_tag"):
        call(name, id=one)
    call("expand_query", query="mail")
    call("detect_contradiction", id_a=one, id_b=two)
    call("namespace_set_standard", namespace="shop", id=one)
    call("namespace_get_standard", namespace="shop")
    call("namespace_clear_standard", namespace="shop")
    call("consolidate", ids=[one, two], title="Mail", summary="Mail is sent once.")
    call("forget", pattern="Mail", dry_run=True)
    call("forget", pattern="Mail")
    call("archive_list")
    call("archive_restore", id=one)
    call("delete", id=one)
    call("gc", dry_run=True)
    for name in ("gc", "archive_stats", "archive_purge", "stats", "capabilities"):
        call(name)


def play(home):
    kept = {name: os.environ[name] for name in ("PATH", "LANG") if name in os.environ}
    os.environ.clear()
    os.environ.update(kept, HOME=str(home), LOREWELL_SERVICE="off", LOREWELL_KEYWORD_ONLY="1")
    start_repository(home / "shop")
    driver = Driver()
    page_commands(driver.command)
    agent_commands(driver.command)
    token = driver.command("token create", "laptop --admin")["token"]
    with scripted_model(MODEL_ANSWER) as url, driver.serving(token):
        model_commands(driver.command, url)
        for tool_set in ("default", "ai-memory", "ai-memory-mcp"):
            driver.tool_arguments(tool_set)
        api_routes(driver)
        ai_memory_tools(partial(driver.tool, "ai-memory"))
        ai_memory_mcp_tools(partial(driver.tool, "ai-memory-mcp"))
        review(driver)
    owner_commands(driver.command)
    return driver.facts


if __name__ == "__main__":
    with tempfile.TemporaryDirectory(prefix="answers-") as folder:
        facts = play(Path(folder).resolve())
    if sys.argv[1:] == ["--record"]:
        facts.update(RECORDED.read_text().splitlines())
        RECORDED.write_text("".join(f"{fact}\n" for fact in sorted(facts)))
    else:
        print(*sorted(facts), sep="\n")
