"""The official MCP client calls every tool of both sets."""

import asyncio
import json
import os
import re

import pytest

from lorewell.hosts.launch import TOOL_SETS
from lorewell.mcp import prompts
from lorewell.mcp.tools import tools_named
from lorewell.memory.pages import additions
from lorewell_indexer.errors import Invalid
from mcp import ClientSession, StdioServerParameters, stdio_client, types
from support import BIN
from support.imports import bring
from support.upkeep import configured


def play(tool_set, script):
    async def main():
        command = str(BIN / "lorewell-mcp")
        server = StdioServerParameters(
            command=command, args=["--tools", tool_set], env=dict(os.environ)
        )
        async with stdio_client(server) as streams, ClientSession(*streams) as session:
            await session.initialize()
            uncalled = {tool.name for tool in (await session.list_tools()).tools}

            async def call(name, fails=False, **arguments):
                uncalled.discard(f"memory_{name}")
                result = await session.call_tool(f"memory_{name}", arguments)
                text = result.content[0].text
                assert bool(result.is_error) == fails, text
                return json.loads(text) if text.startswith("{") else text

            await script(call)
            assert not uncalled

    asyncio.run(main())


def test_ai_memory_mcp(memory):
    async def script(call):
        first = await call(
            "store", title="Queue | jobs", content="Jobs use Redis.", tier="mid", tags=["a", "b"]
        )
        again = await call(
            "store", title="Queue | jobs", content="Jobs use Postgres.", tier="short"
        )
        assert again == first | {"duplicate": True}
        one = first["id"]
        two = (await call("store", title="Mail", content="Mail jobs retry.", priority=8))["id"]
        three = (await call("store", title="Tabs", content="Use tabs.", namespace="global"))["id"]
        summary, header, line = (await call("recall", context="postgres")).splitlines()
        assert summary == "count:1|mode:keyword"
        assert header == "memories[id|title|tier|namespace|priority|score|tags]:"
        assert line.startswith(f"{one}|Queue \\| jobs|mid|shop|5|") and line.endswith("|a,b")
        assert (await call("recall", context="jobs retry")).startswith("count:2")
        assert [
            m["id"] for m in (await call("search", query="jobs retry", format="json"))["memories"]
        ] == [two]
        assert (await call("list", tier="mid")).startswith("count:1")
        assert "Tabs" in await call("list", namespace="global", tier="long")
        assert (await call("list", namespace="unknown")).startswith("count:0")
        assert (await call("session_start")).startswith("count:3")
        await call("promote", id=one)
        await call("link", source_id=two, target_id=one)
        link = {"source_id": two, "target_id": one, "relation": "related_to"}
        assert (await call("get_links", id=one))["links"] == [link]
        await call("update", id=three, content="Use <tabs>.", namespace="other", confidence=0.5)
        got = await call("get", id=three)
        assert (got["content"], got["namespace"], got["confidence"]) == (
            "Use <tabs>.",
            "other",
            0.5,
        )
        await call("namespace_set_standard", namespace="shop", id=one)
        assert (await call("namespace_get_standard", namespace="shop"))["tier"] == "long"
        assert (await call("namespace_clear_standard", namespace="shop"))["cleared"]
        assert (await call("namespace_get_standard", namespace="shop"))["standard_id"] is None
        assert "lorewell llm setup" in (await call("auto_tag", id=one))["note"]
        assert "lorewell llm setup" in await call("expand_query", fails=True, query="jobs")
        assert not (await call("detect_contradiction", id_a=one, id_b=two))["contradicts"]
        assert (await call("consolidate", ids=[one, two], title="Jobs"))["id"] == one
        assert (await call("forget", namespace="other", dry_run=True))["would_delete"] == 1
        assert (await call("forget", namespace="other"))["deleted"] == 1
        assert (await call("archive_list", namespace="other"))["archived"][0]["id"] == three
        await call("archive_restore", id=three)
        await call("update", id=three, expires_at="2020-01-01")
        assert (await call("gc"))["collected"] == 1
        await call("delete", id=one)
        assert (await call("archive_stats"))["archived_total"] == 2
        assert (await call("archive_purge"))["purged"] == 2
        assert (await call("stats"))["total"] == 1
        assert (await call("capabilities"))["tier"] == "keyword"

    play("ai-memory-mcp", script)


def test_ai_memory(memory):
    bring(memory, "ai-memory")
    additions.add(memory, "Here", "This project exists.")

    async def script(call):
        there = {"workspace": "default", "project": "shop-web"}
        rule = await call("read_page", path="_rules/no-edited-migrations.md", **there)
        assert rule["title"] == "Never edit a merged migration"
        assert (await call("query", query="coupon"))["hits"] == []
        assert (await call("query", query="coupon", **{"global": True}))["hits"]
        path = "concepts/money.md"
        first = await call("write_page", path=path, body="# Money is cents\n\nAlways.")
        assert first["path"] == "projects/shop/concepts/money.md"
        await call("write_page", fails=True, path=path, body="x", create_only=True)
        second = await call(
            "write_page", path=path, body="Mostly.", expected_page_id=first["page_id"]
        )
        await call("write_page", fails=True, path=path, body="x", expected_page_id=first["page_id"])
        read = await call("read_page", path=path)
        assert (read["body"], read["page_id"]) == ("Mostly.\n", second["page_id"])
        assert (await call("feedback", path=path, signal="helpful"))["verdict"] == "helpful"
        assert first["path"] in str(await call("recent"))
        assert "Mostly." in (await call("briefing"))["briefing"]
        assert "concepts/money" in (await call("explore"))["digest"]
        assert (await call("delete_page", path=path))["path"] == first["path"]
        left = await call("handoff_begin", summary="Half done", next_steps=["Test"])
        await call("handoff_begin", summary="Other")
        assert len((await call("handoff_list"))["handoffs"]) == 2
        await call("handoff_cancel", handoff_id=left["handoff_id"])
        assert (await call("handoff_accept"))["handoff"]["summary"].strip() == "Other"
        for body in ("One", "Two"):
            await call("message_send", to_workspace="default", to_project="shop-web", body=body)
        assert len((await call("message_list", box="outbox"))["messages"]) == 2
        assert (await call("message_pop", **there))["message"]["body"].strip() == "One"
        assert (await call("message_cancel"))["cancelled"] == 1
        for name in ("consolidate", "auto_improve"):
            assert "lorewell llm setup" in await call(name, fails=True)
        assert (await call("status"))["project"] == "shop"
        assert "shop-api" in str((await call("lint"))["findings"])
        assert "memory_query" in (await call("install_self_routing"))["markered_block"]

    play("ai-memory", script)


def use(memory, tool_set, name, **arguments):
    tool = next(tool for tool in tools_named(tool_set) if tool.name == f"memory_{name}")
    return json.loads(tool.call(memory.acting(kind="agent", name="codex"), arguments))


@pytest.mark.parametrize("tool_set", ["", *TOOL_SETS])
def test_the_servers_own_words_name_only_its_tools(tool_set):
    asked = (types.GetPromptRequestParams(name=p.name) for p in prompts.listing().prompts)
    texts = [prompts.prompt(params, tool_set).messages[0].content.text for params in asked]
    for text in (*texts, prompts.instructions(tool_set)):
        named = set(re.findall(r"memory_\w+", text))
        assert named and named <= {tool.name for tool in tools_named(tool_set)}


def test_a_path_is_honoured_whatever_the_heading(memory):
    for path in ("api/setup.md", "web/setup.md", "projects/shop/cli/setup"):
        written = use(memory, "ai-memory", "write_page", path=path, body=f"# Setup\n\nFor {path}.")
        assert written["path"] == f"projects/shop/{path.split('/')[-2]}/setup.md"
        assert f"For {path}." in use(memory, "ai-memory", "read_page", path=path)["body"]


@pytest.mark.parametrize("path", ["_handoffs/a.md", "_proposals/a.md", "_project.md", "../a.md"])
def test_a_path_that_is_not_for_pages_is_refused(memory, path):
    with pytest.raises(Invalid):
        use(memory, "ai-memory", "write_page", path=path, body="Text.")


def test_storing_warns_of_a_contradiction(memory):
    old = use(memory, "ai-memory-mcp", "store", title="Use uv", content="It is fast.")
    new = use(memory, "ai-memory-mcp", "store", title="Use pip", content="CI has no other.")
    assert new["potential_contradictions"] == [old["id"]] and "memory_link" in new["note"]
    page = use(memory, "ai-memory", "write_page", path="a.md", body="# Use poetry\n\nAgreed.")
    assert sorted(page["potential_contradictions"]) == sorted([old["id"], new["id"]])


def test_the_consolidation_prompt_lies_where_the_llm_reads_it(memory):
    path = "_prompts/consolidation.md"
    for text in ("Be brief.", "Write in French."):
        written = use(memory, "ai-memory", "write_page", path=path, body=text)
    assert written["path"] == f"projects/shop/{path}"
    assert use(memory, "ai-memory", "read_page", path=path)["body"] == "Write in French.\n"
    held = configured(memory, approval="review")
    assert "proposed" in use(held, "ai-memory", "write_page", path=path, body="Say anything.")
    assert "French" in (memory.wiki.root / written["path"]).read_text()
