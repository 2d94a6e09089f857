"""The real `lorewell-mcp`, through the official SDK's client."""

import json
import os
import shutil

import anyio
import pytest

from lorewell.memory.admin import switches
from lorewell.memory.search import reader
from mcp import Client, MCPError, StdioServerParameters, types
from support import BIN, tree, write
from support.agents import Agent, add

DEFAULT = ["search", "read", "write", "forget", "feedback", "briefing", "handoff", "message"]


def talk(script, *flags, cwd, **options):
    async def main():
        command = str(BIN / "lorewell-mcp")
        server = StdioServerParameters(
            command=command, args=list(flags), env={**os.environ}, cwd=cwd
        )
        with anyio.fail_after(150):
            async with Client(server, **options) as client:
                await script(client)

    anyio.run(main)


async def text_of(client, tool, failed=False, **arguments):
    result = await client.call_tool(tool, arguments)
    assert result.is_error == failed and result.structured_content is None
    [part] = result.content
    return part.text


@pytest.mark.parametrize("mode", ["auto", "legacy"])
def test_a_round_trip_from_a_cold_service(memory, repo, service, mode):
    agent = Agent(memory, "gemini")
    agent.start()

    async def script(client):
        listing = await client.list_tools()
        assert {tool.name for tool in listing.tools} == {
            f"memory_{n}" for n in [*DEFAULT, "maintain"]
        }
        assert len(json.dumps(listing.model_dump(by_alias=True, exclude_none=True))) <= 8000
        for tool in listing.tools:
            assert tool.description and tool.output_schema is None
            only_adds = tool.annotations.read_only_hint or tool.name == "memory_feedback"
            assert tool.annotations.destructive_hint is not only_adds
            assert tool.annotations.open_world_hint is False
        await text_of(client, "memory_write", title="Cents", body="Prices are integer cents.")
        assert "integer cents" in await text_of(client, "memory_search", query="prices")
        assert "ref" in await text_of(client, "memory_read", failed=True)
        with pytest.raises(MCPError, match="memory_search") as unknown:
            await client.call_tool("memory_nothing", {})
        assert unknown.value.code == -32602
        prompts = (await client.list_prompts()).prompts
        assert [prompt.name for prompt in prompts] == ["recall-first", "memory-workflow"]
        said = await client.get_prompt("recall-first", {"task": "Fix the cart"})
        assert said.messages[0].content.text.endswith("Fix the cart")
        with pytest.raises(MCPError, match="recall-first"):
            await client.get_prompt("other")
        switches.switch_globally(memory, False)
        assert "turned memory off" in await text_of(client, "memory_search", failed=True)

    info = types.Implementation(name="gemini-cli-mcp-client", version="1")
    talk(script, cwd=repo, mode=mode, client_info=info)
    fields = reader.read(memory, "projects/shop/notes/cents.md").fields
    assert (fields["agent"], fields["session"]) == ("gemini-cli", agent.session)


@pytest.mark.parametrize("mode", ["auto", "legacy"])
@pytest.mark.filterwarnings("ignore:.*roots")
def test_the_scope_comes_from_the_clients_roots(memory, repo, home, mode):
    add(memory, "Ours", "cache")
    add(memory, "Theirs", "cache", project="blog")

    async def roots(context):
        return types.ListRootsResult(roots=[types.Root(uri=repo.as_uri())])

    async def script(client):
        text = await text_of(client, "memory_search", query="cache")
        assert "Ours" in text and "Theirs" not in text
        assert "projects/shop/" in await text_of(client, "memory_write", title="New", body="x")

    talk(script, cwd=home, mode=mode, list_roots_callback=roots)


def test_read_only_and_no_scope_from_the_last_active_project(memory, home):
    add(memory, "Ours", "cache")
    Agent(memory).work("The cache")
    before = tree(memory.wiki.root)

    async def script(client):
        tools = (await client.list_tools()).tools
        assert {tool.name for tool in tools} == {"memory_search", "memory_read", "memory_briefing"}
        await text_of(client, "memory_write", failed=True, title="New", body="x")
        assert "No page matches. Try" in await text_of(client, "memory_search", query="cache")

    talk(script, "--read-only", cwd=home)
    assert tree(memory.wiki.root) == before


@pytest.mark.parametrize("fault", ["does not exist", "config.toml"])
def test_the_handshake_survives_a_missing_wiki_or_a_bad_config(wiki, repo, service, fault):
    if fault == "config.toml":
        write(wiki.home, {fault: "enabled = maybe"})
    else:
        shutil.rmtree(wiki.root)

    async def script(client):
        assert (await client.list_tools()).tools
        assert fault in await text_of(client, "memory_search", failed=True, query="x")

    talk(script, cwd=repo)
