"""What is kept of a turn, live and imported, and what a session's page then says."""

import pytest

from lorewell.hosts.dialects_tools import tool_use
from lorewell.hosts.transcripts.last_turn import last_turn
from lorewell.importers.importing import import_store
from lorewell.memory.admin.wikis import init
from lorewell.memory.core.memory import begin_request
from lorewell.memory.mail import handoffs
from lorewell.memory.pages import seals
from lorewell.memory.search import reader
from lorewell.memory.sessions import endings, session_store
from lorewell.memory.sessions.page_turns import turns_of
from lorewell.memory.upkeep.sweeper import sweep
from lorewell_indexer.wiki.edits import new_page
from support import write
from support.agents import TOKEN, Agent, recorded, session_pages, stored
from support.imports import as_lines
from support.transcripts import Recorded

CAUSE = "The root cause is that the cron job and the webhook both bill an invoice."
PLAN = "# Queue invoices\n\n## Context\n\nCron bills twice when a run overlaps the one before it."
COMMIT = "git commit -m \"$(cat <<'EOF'\nQueue invoices\n\nA queue has one consumer.\n\nCo-Authored-By: A <a@b.c>\nEOF\n)\""  # noqa: E501


def page(memory):
    [file] = session_pages(memory)
    return reader.read(memory, str(file))


def events(memory, agent, *kinds):
    found = session_store.events(memory, agent.session)
    return [(event.kind, event.text) for event in found if event.kind in kinds]


def handoff(memory):
    return handoffs.list_handoffs(memory.next_request())[0].body


def play_everything(agent, repo):
    agent.prompt("<system_instruction>\nWork in the folder.\n</system_instruction>\n\nBills double")
    agent.say("Let me look at the jobs.")
    agent.call("Read", {"file_path": str(repo / "jobs.py")}, {})
    agent.say(f"Interesting. {CAUSE} Now I'll ask.")
    agent.ask("Which queue?", f"SQS, with the key {TOKEN}")
    agent.reject("Bash", {"command": "npm install sqs"}, "Not npm: the lock file is pnpm's.")
    agent.call("ExitPlanMode", {"plan": PLAN}, {"plan": PLAN})
    agent.call("Agent", {"prompt": "Look"}, {"content": [{"text": "Only jobs.py bills."}]})
    summary = "This session is being continued from a previous conversation.\nBilling is half done."
    agent.send("PreCompact")
    agent.write("user", summary, isCompactSummary=True)
    agent.stop("Shall I go on?")
    agent.prompt("yes")
    agent.call("Edit", {"file_path": str(repo / "jobs.py")}, {})
    agent.call("Bash", {"command": COMMIT}, {"stdout": "[main abc1234] Queue invoices"})
    agent.say("I could also drop the webhook.")
    agent.prompt("No, the webhook stays.")  # It interrupts, so the turn has no end.
    agent.stop("Left as it is.")
    agent.end()


def test_everything_that_matters_is_kept(memory, repo):
    play_everything(Recorded(memory), repo)
    body = page(memory).body
    for kept in (
        f"On the way:\n\n> {CAUSE}\n",
        "Question:\n\n> Which queue?\n\nThe user's reply:\n\n> SQS, with the key [REDACTED",
        "> Bash: npm install sqs\n\nThe user's reason:\n\n> Not npm: the lock file is pnpm's.",
        "Approved plan:\n\n> # Queue invoices",
        "A subagent's report:\n\n> Only jobs.py bills.",
        "Summary at compaction:\n\n> Billing is half done.",
        "Commit message:\n\n> A queue has one consumer.\n\nAnswer:\n\n> I could also drop",
    ):
        assert body.count(kept) == 1
    for dropped in ("Let me look", "Work in the folder", "Now I'll", "Ran `npm"):
        assert dropped not in body
    assert TOKEN.encode() not in stored(memory)


def test_an_import_reads_the_same_turns(memory, home, repo):
    play_everything(agent := Recorded(memory), repo)
    other = begin_request(init(home / "other", home / ".other")[0], memory.caller)
    import_store(other, "claude-sessions", agent.file)
    live, imported = page(memory), page(other)

    def facts(found):
        return [(t.remarks, t.changed, t.commits, t.commands) for t in turns_of(found.body)]

    assert facts(live) == facts(imported)
    assert live.title.endswith(f": {imported.title}")
    assert live.fields["description"] == imported.fields["description"]


def test_a_fork_takes_nothing_from_the_turns_that_it_copied(memory):
    agent = Recorded(memory)
    agent.write("user", "The parent's request")
    agent.reject("Bash", {"command": "make"}, "The parent's reason")
    agent.prompt("Try it another way")
    agent.stop()
    assert "parent's" not in page(memory).body


@pytest.mark.parametrize(
    ("name", "kept"),
    [
        ("PostToolUse.question", ("reply", "From now on always use SQLite in this repo.")),
        ("PostToolUse.plan", ("plan", "# Plan\nMove invoices to queue because cron double-bills.")),
        ("PostToolUse.agent", ("report", "the cause is the retry loop.")),
        ("UserPromptSubmit.agent-report", ("report", "Done.")),
    ],
)
def test_with_no_transcript_the_events_give_what_they_hold(memory, repo, name, kept):
    agent = Agent(memory)
    payload = recorded("claude", name, cwd=str(repo), session_id=agent.session)
    agent.send(payload.pop("hook_event_name"), **payload)
    assert events(memory, agent, "prompt", kept[0]) == [kept]


@pytest.mark.parametrize(
    ("tool", "result"),
    [
        ("ask_user", {"llm_content": '{"answers": {"0": "SQS"}}'}),
        ("request_user_input", '{"answers": {"queue": {"answers": ["SQS"]}}}'),
        ("question", {"stdout": 'User has answered your questions: "Which?"="SQS". You can now'}),
    ],
)
def test_each_hosts_question_is_read_with_the_chosen_option(tool, result):
    options = [{"label": "SQS", "description": "No servers to run"}]
    given = {"questions": [{"id": "queue", "question": "Which?", "options": options}]}
    use = tool_use({"tool_name": tool, "tool_input": given, "tool_response": result}, False, True)
    assert [(s.text, s.detail) for s in use.said] == [("SQS", "Which? (SQS: No servers to run)")]


def test_the_last_turn_is_found_behind_megabytes_and_bad_lines(memory):
    agent = Recorded(memory)
    agent.write("user", "Start")
    agent.say(CAUSE)
    with agent.file.open("a") as stream:
        stream.write(as_lines({"type": "other", "pad": "x" * 3_000_000}, [], {"type": "user"}))
        stream.write('{"type": "assist')
    assert [step.what.text for step in last_turn("claude", str(agent.file))] == [CAUSE]
    assert last_turn("claude", str(agent.file.parent)) == []


def test_codexs_mid_turn_words_are_read_from_its_rollout(memory, home):
    def said(kind, text):
        item = {"type": kind, "content": [{"type": "text", "text": text}]}
        payload = {"type": "item_completed", "item": item}
        return {"timestamp": "2026-01-01T00:00:00Z", "type": "event_msg", "payload": payload}

    lines = [said("UserMessage", "Fix it"), said("AgentMessage", CAUSE), said("AgentMessage", "Ok")]
    write(home, {"rollout.jsonl": as_lines(*lines)})
    agent = Agent(memory, "codex")
    agent.prompt("Fix it")
    agent.stop("Ok", transcript_path=str(home / "rollout.jsonl"))
    assert events(memory, agent, "aside", "answer") == [("aside", CAUSE), ("answer", "Ok")]


@pytest.mark.parametrize("is_imported", [False, True])
def test_nothing_that_may_quote_an_ignored_file_is_kept(memory, home, repo, is_imported):
    write(repo, {".lorewell.toml": '[capture]\nignore_paths = ["payroll/**"]'})
    agent = Recorded(memory)
    agent.prompt("Why is the total wrong?")
    agent.call("Grep", {"pattern": "zebra", "path": "payroll"}, {})
    agent.say("The cause is that Ann earns one zebra a month.")
    agent.stop("It is the zebra.")
    memory.wiki.clock.advance(seconds=5)
    agent.prompt("And the tax?")
    agent.reject("Edit", {"file_path": str(repo / "payroll/a.csv")}, "Leave the zebra")
    agent.write("user", "Ann and her zebra.", isCompactSummary=True)
    agent.stop("See payroll/a.csv for the zebra.")
    memory.wiki.clock.advance(seconds=5)
    agent.prompt("And the footer?")
    agent.stop("It is centred.")
    if is_imported:
        memory = begin_request(init(home / "other", home / ".other")[0], memory.caller)
        import_store(memory, "claude-sessions", agent.file)
    assert b"zebra" not in stored(memory)
    assert "It is centred." in page(memory).body


@pytest.mark.parametrize(
    ("sent", "typed"),
    [
        ("<system-instruction>Rename it.</system-instruction>\nFix the cart", "Fix the cart"),
        ('<brand_new a="b">\nx\n</brand_new>\n<other>y</other>\nFix the cart', "Fix the cart"),
        ("Fix the cart\n\n<workspace>x</workspace>", "Fix the cart"),
        ("<div>x</div>\nis not centred", "<div>x</div>\nis not centred"),
        ("<Cart>x</Cart> crashes", "<Cart>x</Cart> crashes"),
        ("Parse this:\n<order>1</order>", "Parse this:\n<order>1</order>"),
        ("Why does\n<order>1</order>\nfail?", "Why does\n<order>1</order>\nfail?"),
    ],
)
def test_a_wrapper_goes_whatever_its_tag_and_pasted_markup_stays(memory, sent, typed):
    agent = Agent(memory)
    agent.prompt(sent)
    assert events(memory, agent, "prompt") == [("prompt", typed)]


def test_the_header_gives_the_request_the_reason_and_the_outcome(memory, repo):
    agent = Agent(memory)
    agent.prompt("/context")
    agent.prompt("Customers are billed twice for one invoice. Have a look, please.")
    agent.tool("Edit", repo / "jobs.py")
    agent.stop(f"Done. All tests pass. {CAUSE}")
    agent.prompt("keep your summaries shorter")
    agent.stop("Understood.")
    found = page(memory)
    assert found.title.endswith(": Customers are billed twice for one invoice.")
    assert found.fields["description"] == (
        f"Customers are billed twice for one invoice. {CAUSE} Changed jobs.py."
    )


def test_a_description_gives_no_reason_that_was_overruled(memory, repo):
    agent = Agent(memory)
    agent.prompt("Add a changeset for the coupon feature")
    agent.tool("Edit", repo / "changeset.md")
    agent.stop("I used minor rather than patch, because the changeset adds a feature.")
    agent.prompt("No, that should be patch: we are in beta.")
    agent.stop("Changed.")
    description = page(memory).fields["description"]
    assert "that should be patch" in description
    assert "minor" not in description


@pytest.mark.parametrize("is_next_turn", [False, True])
def test_an_amended_commit_gives_way_to_the_one_that_lives(memory, is_next_turn):
    agent = Agent(memory)
    agent.prompt("Round the coupons")
    agent.run("git commit -m Round", "[main aaaaaaa] Round")
    if is_next_turn:
        agent.stop()
        agent.prompt("Mend the message")
    agent.run("git commit --amend -m 'Round down'", "[main bbbbbbb] Round down")
    agent.stop()
    agent.end()
    for text in (page(memory).text, handoff(memory)):
        assert "bbbbbbb" in text
        assert "aaaaaaa" not in text


@pytest.mark.parametrize(
    ("failed", "passed", "is_red"),
    [
        ("ls missing", None, False),
        ("cd a && grep -r x . | head", None, False),
        ("rtk git status", None, False),
        ("npm run lint", "pnpm exec eslint . 2>&1 | tail -5", False),
        ("python -m pytest tests/a.py", "uv run pytest -q", False),
        ("pytest tests/a.py", "pytest tests/b.py", True),
        ("pytest", "pytest tests/a.py", True),
        ("npm test", "npm run lint", True),
        ("make report", "make", True),
    ],
)
def test_a_handoff_lists_only_the_checks_that_are_still_red(memory, failed, passed, is_red):
    agent = Agent(memory)
    agent.prompt("Tidy the cart")
    agent.fail(failed, "Error: no")
    passed and agent.run(passed)
    agent.end()
    assert ("Failed when last run" in handoff(memory)) == is_red


@pytest.mark.parametrize(
    ("status", "told"),
    [(None, "has not reported"), ("failed", "failed with exit code 1"), ("completed", None)],
)
def test_a_check_in_the_background_is_unknown_until_it_reports(memory, repo, status, told):
    agent = Agent(memory)
    agent.prompt("Mend the check")
    agent.fail("sh check.sh", "Error: no")
    started = recorded("claude", "PostToolUse.background")
    agent.send("PostToolUse", **{key: started[key] for key in started if key.startswith("tool")})
    if status:
        notice = recorded("claude", "UserPromptSubmit.background")["prompt"]
        agent.prompt(notice.replace("<status>failed", f"<status>{status}"))
    agent.end()
    assert told in handoff(memory) if told else "Failed" not in handoff(memory)


@pytest.mark.parametrize(
    "command", ['cat <<EOF\ngit commit -m "x"\nEOF', 'echo "a > b.txt"', "echo git commit -m x"]
)
def test_quoted_text_is_no_commit_and_no_write(memory, repo, command):
    write(repo, {"b.txt": ""})
    agent = Agent(memory)
    agent.run(command)
    assert [event.kind for event in session_store.events(memory, agent.session)] == ["command"]


def test_files_are_recorded_by_include_and_through_a_linked_folder(memory, home, repo):
    (home / "link").symlink_to(repo)
    agent = Agent(memory, "gemini")
    agent.send("AfterTool", tool_name="read_many_files", tool_input={"include": ["a.py"]})
    agent.send("AfterTool", tool_name="replace", tool_input={"file_path": f"{home}/link/b.py"})
    agent.send("AfterAgent", prompt_response="Done.")
    assert "- Read `a.py`" in page(memory).body
    assert page(memory).fields["changed"] == ["b.py"]


def test_a_session_with_a_decision_or_a_reason_does_not_fade(memory, clock):
    Agent(memory).work("Invoices are billed twice", CAUSE)
    Agent(memory).work("Always round half to even in invoices")
    (idle := Agent(memory)).work("List the invoices")
    clock.advance(days=200)
    [faded] = sweep(memory.next_request()).faded
    assert idle.session[-8:] in faded


OLD_BODY = f"""## 10:00 Request

> \\<system_instruction>
> Work in the folder.
> \\</system_instruction>
>
> Customers are billed twice for one invoice.

- Changed `jobs.py`

Answer:

> {CAUSE}

## 10:05 thanks

Answer:

> Understood.
"""


@pytest.mark.parametrize(
    ("title", "description", "is_ours"),
    [("<system_instruction> Work in the …", "Understood.", True), ("Mine", "By hand", False)],
)
def test_an_old_page_is_described_again_unless_a_person_did(memory, title, description, is_ours):
    header = {"title": title, "type": "session", "description": description}
    path = "projects/shop/sessions/old.md"
    write(memory.wiki.root, {path: seals.sealed(new_page(header, OLD_BODY), "source")})
    memory.wiki.refresh()
    endings.tidy(memory.acting(kind="upkeep", cwd=""))
    found = reader.read(memory, path)
    assert found.body.strip() == OLD_BODY.strip()
    assert seals.is_untouched(found)
    assert found.title == ("Customers are billed twice for one invoice." if is_ours else title)
    assert (CAUSE in found.fields["description"]) == is_ours
    assert found.fields["changed"] == ["jobs.py"]
