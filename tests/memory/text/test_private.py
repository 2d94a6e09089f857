import json

import pytest

from lorewell.hosts.dialects import dialect_of
from lorewell.llm.llm_client import LlmClient
from lorewell.memory.pages import additions, updates
from lorewell.memory.search import reader
from lorewell.memory.sessions import session_store
from lorewell.memory.text.agent_text import without_injected, wrapped
from lorewell.server_client.screening import redacted, screened
from lorewell_indexer.wiki.private import PRIVATE_MARK, without_private
from support import write
from support.agents import Agent, stored
from support.imports import bring
from support.llm import Server, allow, set_up

SAID = "Fix the cart. <private>My quokka is ill.</private> Then test it."
# Longer than any window, so that a cut falls inside the section.
DIARY = "quokka\n" * 20_000
LONG = (f"Fix the cart. <private>{DIARY}</private> Then test it.", f"Fix the cart.<private>{DIARY}")


@pytest.fixture(params=["true", "false"])
def memory(memory, request):
    """With each setting of `redact`."""
    additions.add(memory, "First", "The project now exists.")
    updates.edit(memory, "projects/shop/_project.md", fields={"redact": request.param})
    return memory.next_request()


@pytest.mark.parametrize(
    ("text", "kept"),
    [
        ("a <private>x</private> b <PRIVATE>x\ny</Private > c", "a _ b _ c"),
        ("a <private>x <private>y</private> z</private> b", "a _ b"),
        ("a <private>x <private>y</private> z", "a _"),
        ("a <private>x", "a _"),
        ("x</private> a", "_ a"),
        ("a <private>x `</private>` y</private> b", "a _ b"),
        ("a `<private>` b <private>x</private> c", "a `<private>` b _ c"),
        ("run `ssh <private>x</private>` now", "run `ssh _` now"),
        ("```\nuser <private> x\n```\nWhy?", "```\nuser _```\nWhy?"),
        ("it`s <private>x ` y</private> b", "_ b"),
        ("a <private>x `y</private> z` b", "a _ z` b"),
    ],
)
def test_sections_go(text, kept):
    once = without_private(text)
    assert once == kept.replace("_", PRIVATE_MARK) == without_private(once)


@pytest.mark.parametrize(
    "text",
    [
        "Does `<private>` work, and is `</private>` needed? Tell me.",
        "Write ``<private>`` or `<private>…</private>` or <private>...</private> there.",
        "```\n<private>\n```\nWhat is that?",
        "fn sign(key: PKey<Private>) takes a <private key>, not &lt;private&gt; text",
    ],
)
def test_a_mention_stays(text):
    assert without_private(text) == text


def test_neither_our_notes_nor_a_hidden_character_confuse_the_tags():
    assert without_injected(wrapped("A page with <private> in it") + " Go on") == "Go on"
    assert without_injected("a <pri\u200bvate>x") == "a"


def test_hooks_store_none_of_it(memory):
    agent = Agent(memory)
    agent.start()
    for text in ("<private>quokka</private>", SAID, *LONG):
        agent.prompt(text)
        agent.stop(text)
    agent.fail("echo <private>quokka</private>", f"error: {SAID}")
    agent.fail("cat diary", f"error: <private>\n{DIARY}")
    agent.fail("cat log", "error\n" + "ok\n" * 9000 + f"<private>\n{DIARY}")
    assert session_store.events(memory, agent.session)[0].text == "Fix the cart.  Then test it."
    agent.end()
    assert b"quokka" not in stored(memory) and "quokka" not in Agent(memory).start()


def test_none_of_it_goes_to_a_server(memory):
    event = "UserPromptSubmit"
    for text in (SAID, *LONG):
        payload = {"hook_event_name": event, "session_id": "one", "prompt": text}
        sent = screened(memory, dialect_of("claude"), json.dumps(payload).encode(), event)
        for said in (sent["prompt"], redacted(memory, {"body": text})["body"]):
            assert said.startswith("Fix the cart.") and "quokka" not in said


def test_none_of_it_goes_to_a_model(memory):
    server = Server()
    try:
        gate = LlmClient(allow(set_up(memory, server)), ["shop"])
    finally:
        server.close()
    for text in (SAID, *LONG):
        assert gate.clean(text, 100).startswith("Fix the cart.")
        assert "quokka" not in gate.clean(text, 100)


def test_none_of_it_is_imported(memory, home, repo):
    about = {"sessionId": "old", "cwd": str(repo), "timestamp": "2026-01-01T10:00:00Z"}
    turns = [about | {"type": "user", "message": {"content": text}} for text in (SAID, *LONG)]
    write(home, {"past/old.jsonl": "\n".join(map(json.dumps, turns))})
    assert bring(memory, "claude-sessions", home / "past").added
    chat = {"uuid": "c", "name": "Cart", "chat_messages": [{"sender": "human", "text": SAID}]}
    write(home, {"chats.json": json.dumps([chat])})
    assert bring(memory, "claude-ai", home / "chats.json").added
    assert b"Then test it" in stored(memory) and b"quokka" not in stored(memory)


def test_an_agent_cannot_save_it_and_is_told(memory):
    saved = additions.add(memory.acting(kind="agent"), "Cart", SAID)
    assert saved.redactions == 1 and b"quokka" not in stored(memory)


def test_a_persons_own_section_outlasts_other_edits(memory):
    page = additions.add(memory, "Diary", "Empty.")
    text = f"# Diary\n\n{SAID}\n\n## Plans\n\nNone.\n"
    updates.save_text(memory, page.path, text, page.revision)
    agent = memory.acting(kind="agent")
    edited = updates.edit(agent, page.path, append="More.", fields={"tags": ["own"]})
    updates.edit(agent, page.path, section="Plans", body="Some.", revision=edited.revision)
    assert SAID in reader.read(memory, page.path).body
    updates.edit(agent, page.path, body=f"{text}Rewritten.", overwrite=True)
    assert SAID in reader.read(memory, page.path).body
    assert additions.add(memory.acting(redacts=False), "Kept", SAID).redactions == 0
