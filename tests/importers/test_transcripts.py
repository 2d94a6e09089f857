"""Forks, prompts typed mid-turn, and the forms that older hosts wrote."""

import hashlib
import json

import pytest
import zstandard

from lorewell.importers.importing import import_store
from support import write
from support.imports import DATA, as_lines, bring, page, skipped


def recorded(name, repo):
    text = (DATA / "transcripts" / name).read_text().replace("/home/dev/shop-web", str(repo))
    return [json.loads(line) for line in text.splitlines()]


def requests(memory, path):
    return [line[9:] for line in page(memory, path).body.splitlines() if line.startswith("## ")]


@pytest.mark.parametrize("version", ["as recorded", "unmarked", "new ids", "resumed"])
def test_a_fork_brings_only_what_is_new(memory, home, repo, version):
    parent, fork = recorded("claude-parent.jsonl", repo), recorded("claude-fork.jsonl", repo)
    origin, copied = parent[0]["sessionId"], {line.get("uuid") for line in parent} - {None}
    for line in fork if version != "as recorded" else ():
        line.pop("requestSessionId", None)
        if line.get("uuid") in copied and version == "new ids":
            line["forkedFrom"] = {"sessionId": origin, "messageUuid": line["uuid"]}
            line["uuid"] += "-again"
        elif line.get("uuid") in copied and version == "resumed":
            line["sessionId"] = origin
    write(home / "past", {"a.jsonl": as_lines(*fork), "b.jsonl": as_lines(*parent)})
    first, second = bring(memory, "claude-sessions", home / "past").added
    assert requests(memory, first) == ["Where are coupons rounded?", "And where is the tax added?"]
    assert requests(memory, second) == ["Try rounding each line instead"]
    assert page(memory, second).fields["session"] == fork[-1]["sessionId"]


def test_a_fork_keeps_its_parents_turns_only_if_nothing_else_has_them(memory, home, repo):
    write(
        home,
        {f"{n}.jsonl": as_lines(*recorded(f"claude-{n}.jsonl", repo)) for n in ("parent", "fork")},
    )
    (path,) = bring(memory, "claude-sessions", home / "fork.jsonl").added
    assert len(requests(memory, path)) == 3
    bring(memory, "claude-sessions", home / "parent.jsonl")
    assert bring(memory, "claude-sessions", home / "fork.jsonl").updated == [path]
    assert requests(memory, path) == ["Try rounding each line instead"]


def test_a_prompt_typed_in_a_terminal_mid_turn_and_then_a_branch(memory, home, repo):
    names = ("claude-branch.jsonl", "claude-typed.jsonl")
    write(home / "past", {name: as_lines(*recorded(name, repo)) for name in names})
    first, second = bring(memory, "claude-sessions", home / "past").added
    assert requests(memory, first) == ["Run the slow check", "Also use cents"]
    assert requests(memory, second) == ["Try each line"]


def test_prompts_typed_mid_turn_are_kept(memory, home, repo):
    def queued(prompt, **more):
        attachment = {"type": "queued_command", "prompt": prompt, **more}
        return where | {"type": "attachment", "attachment": attachment}

    def message(kind, **block):
        return where | {"type": kind, "message": {"content": [block]}}

    lines = recorded("claude-parent.jsonl", repo)
    where = {key: lines[-1][key] for key in ("sessionId", "timestamp")}
    refusal = "The user doesn't want to proceed with this tool use. the user said:\nNot on main"
    lines += [
        message("user", type="text", text="<command-name>/clear</command-name>"),
        queued("Use cents", commandMode="prompt"),
        queued([{"type": "text", "text": "And add a test"}]),
        queued("Task 3 is done", commandMode="task-notification"),
        queued("Hello", origin={"kind": "peer"}),
        message("assistant", type="tool_use", id="t", name="Bash", input={"command": "git push"}),
        message("user", type="tool_result", tool_use_id="t", is_error=True, content=refusal),
    ]
    write(home, {"a.jsonl": as_lines(*lines)})
    (path,) = bring(memory, "claude-sessions", home / "a.jsonl").added
    assert requests(memory, path)[2:] == ["Use cents", "And add a test"]
    body = page(memory, path).body
    assert "Rejected:\n\n> Bash: git push\n\nThe user's reason:\n\n> Not on main" in body
    assert "Ran `git push`" not in body


def test_bad_lines_and_subagents_are_named(memory, home, repo):
    lines = recorded("claude-parent.jsonl", repo)
    bad = as_lines({"type": "user"}, lines[-1] | {"uuid": "x", "timestamp": "soon"}) + "\0\0\n"
    aside = as_lines(lines[-1] | {"isSidechain": True})
    files = {
        "a.jsonl": bad + as_lines(*lines),
        "agent-1.jsonl": aside,
        "a/subagents/b.jsonl": aside,
    }
    write(home / "past", files)
    report = bring(memory, "claude-sessions", home / "past")
    assert len(requests(memory, *report.added)) == 2
    named = skipped(report)
    assert named.pop("agent-1.jsonl") == named.pop("a/subagents/b.jsonl") == "it is a subagent's"
    assert sorted(named) == [f"a.jsonl, line {number}" for number in (1, 2, 3)]


def test_older_archived_and_compressed_codex_sessions(memory, home, repo):
    first, later = (as_lines(*recorded(f"codex-{v}.jsonl", repo)) for v in ("0.29", "0.98"))
    files = {"archived_sessions/rollout-a.jsonl": first}
    files["sessions/2026/12/29/rollout-b.jsonl.zst"] = zstandard.compress(later.encode())
    files["sessions/2026/12/29/rollout-c.jsonl.zst"] = b"not compressed"
    write(home / ".codex", files)
    report = import_store(memory.next_request(), "codex-sessions")
    for path in report.added:
        body = page(memory, path).body
        assert path.startswith("projects/shop/") and body.endswith("> In totals.ts.\n")
        assert requests(memory, path) == ["Where are coupons rounded?"]
        assert "Failed: `cat totals.ts`" in body and "No such file" in body and "Wall" not in body
    assert [page(memory, path).fields.get("changed") for path in report.added] == [
        None,
        ["totals.ts"],
    ]
    assert "damaged" in skipped(report)["sessions/2026/12/29/rollout-c.jsonl.zst"]


def test_a_codex_fork_that_copies_its_parent_and_a_subagent(memory, home, repo):
    def begun(**meta):
        return parent[0] | {"payload": parent[0]["payload"] | meta}

    parent = recorded("codex-0.98.jsonl", repo)
    asked = parent[0] | {
        "type": "event_msg",
        "payload": {"type": "user_message", "message": "Undo it"},
    }
    fork = [begun(id="fork", forked_from_id=parent[0]["payload"]["id"]), *parent, asked]
    aside = [begun(id="aside", source={"subagent": "review"}), asked]
    write(
        home / "past",
        {f"rollout-{n}.jsonl": as_lines(*s) for n, s in enumerate([parent, fork, aside])},
    )
    report = bring(memory, "codex-sessions", home / "past")
    assert requests(memory, report.added[1]) == ["Undo it"]
    assert skipped(report) == {"rollout-2.jsonl": "it is a subagent's"}


def test_older_gemini_sessions_in_a_folder_named_by_hash(memory, home, repo):
    text = (DATA / "transcripts/gemini-0.20.json").read_text()
    chats = home / ".gemini/tmp" / hashlib.sha256(bytes(repo)).hexdigest() / "chats"
    write(chats, {"session-a.json": text})
    (path,) = import_store(memory.next_request(), "gemini-sessions").added
    assert path.startswith("projects/shop/") and "- Read `README.md`" in page(memory, path).body
    head = json.loads(text)
    messages = head.pop("messages")
    more = messages[0] | {"id": "new", "content": "And the tax?"}
    write(chats, {"session-a.jsonl": as_lines(head, *messages, more)})
    report = import_store(memory.next_request(), "gemini-sessions")
    assert requests(memory, *report.updated) == ["Where are coupons rounded?", "And the tax?"]
    assert "resumed" in report.skipped[0].reason
