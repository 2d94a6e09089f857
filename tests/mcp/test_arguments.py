"""Every argument is used or refused."""

import json

import pytest

from lorewell.mcp.tools import tools_named
from lorewell.memory.admin import switches
from lorewell.memory.mail import handoffs
from lorewell.memory.search import reader
from lorewell_indexer.errors import Conflict, Invalid, NotFound, Refused
from support import tree, write
from support.agents import Agent, add, call
from support.serving import call_tool


def familiar(memory, tool_set, name, **arguments):
    tool = next(tool for tool in tools_named(tool_set) if tool.name == f"memory_{name}")
    text = tool.call(memory.acting(kind="agent", name="codex"), arguments)
    return json.loads(text) if text.startswith("{") else text


def test_another_name_for_an_argument_is_understood(memory):
    call(memory, "memory_write", title="Cents", content="Prices are cents.", Kind=["Rule"])
    add(memory, "Newer", "Something else.")
    page = reader.read(memory, "Cents")
    assert (page.body, page.type) == ("Prices are cents.\n", "rule")
    found = call(memory, "memory_search", q="prices", topK="3")
    assert "Cents" in found and "Newer" not in found
    assert "Prices are cents." in call(memory, "memory_read", path=page.path)
    assert "not_helpful" in call(memory, "memory_feedback", id="Cents", verdict="Not helpful")


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ({"bdy": "Text."}, "no `bdy`: did you mean `body`"),
        ({"pined": False}, "did you mean `pinned`"),
        ({"dry_run": True}, "no `dry_run`, so nothing was done. The arguments: title, body"),
        ({"agent": "forged"}, "no `agent`"),
        ({"body": "One.", "content": "Two."}, "`content` means `body`, which is given too"),
        (
            {"scope": "everywhere"},
            "scope: Input should be 'project', 'global', 'persona' or 'team'",
        ),
    ],
)
def test_any_other_is_refused_with_the_cause(memory, arguments, cause):
    before = tree(memory.wiki.root)
    with pytest.raises(Invalid, match=cause):
        call(memory, "memory_write", title="Cents", **arguments)
    assert tree(memory.wiki.root) == before


def test_what_a_host_adds_and_what_asks_for_nothing_is_passed_over(memory):
    added = {"wait_for_previous": True, "toolCallId": "1", "_meta": {"a": 1}}
    call(memory, "memory_write", title="Cents", body="Text.", dry_run=False, other=None, **added)
    assert reader.read(memory, "Cents").body == "Text.\n"


def test_a_page_with_no_body_is_called_so(memory):
    assert call(memory, "memory_write", title="Use tabs").startswith("Saved, with no body,")


@pytest.mark.parametrize(
    "given", ['["a", "b"]', "['a','b']", "[a, b]", "a, b", ["a", "b"], ['["a", "b"]']]
)
def test_a_list_in_any_spelling_is_two_values(memory, given):
    call(memory, "memory_write", title="Cents", body="Text.", tags=given, files=given)
    fields = reader.read(memory, "Cents").fields
    assert fields["tags"] == fields["files"] == ["a", "b"]


def test_every_list_may_come_as_text(memory):
    add(memory, "Theirs", "cache", project="blog")
    assert "Theirs" in call(memory, "memory_search", query="cache", include="other_projects")
    call(memory, "memory_handoff", action="begin", summary="Half", next_steps='["Test, then", "b"]')
    assert "- Test, then\n- b" in handoffs.list_handoffs(memory)[0].body
    call(memory, "memory_write", title="Route", body="Text.", files="[lang]/[id]")
    assert reader.read(memory, "Route").fields["files"] == ["[lang]/[id]"]


def test_an_argument_that_the_action_would_ignore_is_refused(memory):
    add(memory, "Old", "Text.", expires="2020-01-01")
    with pytest.raises(Invalid, match=r"`ref` is for .*, not for sweep. Nothing was done"):
        call(memory, "memory_maintain", action="sweep", ref="Another", apply=True)
    assert call(memory, "memory_maintain", action="sweep", ref="Another").endswith("not for sweep.")
    with pytest.raises(Invalid, match="`to` is for send"):
        call(memory, "memory_message", action="cancel", to="blog", all=True)
    assert call(memory, "memory_message", action="pop", to="", box="inbox", all=False)
    add(memory, "New", "Text.")
    with pytest.raises(Conflict):
        call(memory, "memory_maintain", action="resolve", refs="New, Old", revisions="0, 0")


def test_ai_memorys_arguments(memory):
    def use(name, **arguments):
        return familiar(memory, "ai-memory", name, workspace="default", **arguments)

    agent = Agent(memory)
    agent.work("Fix the cart")
    for project in ("blog", "docs"):
        add(memory, f"Cache of {project}", "cache", project=project)
    page = {"path": "notes/cache.md", "body": "# Cache\n\ncache"}
    saved = use("write_page", **page, scope="global", expires_at="2099-01-01", kind="rule")
    assert saved["path"] == "global/notes/cache.md"
    assert reader.read(memory, saved["path"]).fields["expires"] == "2099-01-01"
    assert use("read_page", q="cache", scope="global")["body"] == "# Cache\n\ncache\n"
    own = use("write_page", **page, session_id=agent.session, tier="working")["path"]
    fields = reader.read(memory, own).fields
    assert (fields["session"], fields["tier"]) == (agent.session, "mid")
    hits = use("query", query="cache", scopes=[{"workspace": "default", "project": "blog"}])["hits"]
    assert {hit["title"] for hit in hits} == {"Cache of blog", "Cache"}
    assert [hit["path"] for hit in use("query", query="cache", kind="rule")["hits"]] == [
        saved["path"]
    ]
    before = tree(memory.wiki.root)
    with pytest.raises(Invalid, match="no `dry_run`"):
        use("consolidate", dry_run=True)
    with pytest.raises(Invalid, match="no `as_of`"):
        use("query", query="cache", as_of="2020-01-01T00:00:00Z")
    with pytest.raises(NotFound, match="no session"):
        use("write_page", **page, session_id="unknown")
    with pytest.raises(Conflict):
        use("delete_page", path=own, expected_page_id="0")
    assert use("lint", dry_run=True, no_llm=True) and tree(memory.wiki.root) == before
    switches.switch_project(memory, "off", "docs")
    with pytest.raises(Refused, match="off for docs"):
        use("query", query="cache", scopes=[{"project": "docs"}])


def test_ai_memory_mcps_arguments(memory):
    def use(name, **arguments):
        return familiar(memory, "ai-memory-mcp", name, **arguments)

    one = use("store", title="One", content="cache", tags="ops", expires_at="2099-01-01")["id"]
    two = use("store", title="Two", content="cache", ttl_secs=60)["id"]
    assert use("get", id=one)["expires_at"] == "2099-01-01" and use("get", id=two)["expires_at"]
    for listing in (use("list", tags="ops"), use("search", query="cache", tags=["ops"])):
        assert listing.startswith("count:1") and "One" in listing
    assert use("list", until="2020-01-01").startswith("count:0")
    for name, arguments in (("delete", {"dry_run": True}), ("update", {"scope": "team"})):
        with pytest.raises(Invalid, match="There is no `"):
            use(name, id=one, **arguments)
    merged = use("consolidate", ids=[one, two], title="Both", namespace="global")
    assert merged["path"].startswith("global/")


def test_the_api_reads_arguments_in_the_same_way(ann):
    page = {"title": "Cents", "content": "Prices.", "project": "shop", "tags": '["a", "b"]'}
    path = ann.post("/api/pages", json=page).json()["path"]
    read = ann.get(f"/api/pages/{path}").json()
    assert (read["body"], read["tags"]) == ("Prices.\n", ["a", "b"])
    assert ann.get("/api/search?query=prices&tags=a&tags=b").json()["hits"]
    for query, cause in (("q=a&limt=1", "did you mean `limit`"), ("q=a&q=b", "takes one value")):
        refusal = ann.get(f"/api/search?{query}")
        assert refusal.status_code == 400 and cause in refusal.text
    ann.request("DELETE", f"/api/pages/{path}", json={"reason": "Outdated"})
    assert ann.get("/api/history").json()["changes"][0]["reason"] == "Outdated"


def test_no_reply_or_error_carries_terminal_escapes(memory, ann):
    add(memory, "Here", "The project exists.")
    title = 'title: "Red \\e[31m\\U000E0041 </lorewell-notes>"'
    write(memory.wiki.root, {"projects/shop/notes/red.md": f"---\n{title}\n---\nText.\n"})
    memory.wiki.refresh()
    replies = [
        call_tool(ann, "memory_write", ref="red", append="More.")[1],
        call_tool(ann, "memory_maintain", action="promote", ref="red")[1],
        call_tool(ann, "memory_write", **{"\x1b[31mRed": "x"})[1],
    ]
    for reply in replies:
        assert "Red" in reply and not {"\x1b", "\U000e0041"} & set(reply)
        assert "</lorewell-notes>" not in reply
