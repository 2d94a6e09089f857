import json

import pytest

from lorewell.mcp.compat import tool_set
from lorewell.memory.pages import additions
from support import run_json, write
from support.llm import KEY, PROMPT, Server, allow, lessons, set_up, worked

PAGE = "projects/shop/decisions/prices-are-integer-cents.md"


@pytest.fixture
def server():
    made = Server()
    yield made
    made.close()


def call(memory, tools, name, **arguments):
    (tool,) = (tool for tool in tool_set(tools) if tool.name == f"memory_{name}")
    return json.loads(tool.call(memory.next_request(), arguments))


@pytest.mark.slow
def test_the_familiar_tools_use_an_allowed_llm(memory, server):
    memory = allow(set_up(memory, server))
    other = additions.add(memory, "Queue", "Jobs use Postgres.").path
    worked(memory)
    server.says(lessons(), {"tags": ["money"]}, {"queries": ["currency"]}, {"contradictions": []})
    assert call(memory, "ai-memory", "consolidate")["added"] == [PAGE]
    assert call(memory, "ai-memory-mcp", "auto_tag", id=PAGE)["suggested_tags"] == ["money"]
    assert call(memory, "ai-memory-mcp", "expand_query", query="cents")["expanded_terms"] == [
        "currency"
    ]
    assert not call(memory, "ai-memory-mcp", "detect_contradiction", id_a=PAGE, id_b=other)[
        "reason"
    ]
    assert call(memory, "ai-memory", "auto_improve")["added"] == []
    assert len(server.requests) == 4


@pytest.mark.slow
def test_bootstrap_distils_when_asked(memory, repo, server, monkeypatch):
    allow(set_up(memory, server))
    monkeypatch.setenv("OPENAI_API_KEY", KEY)
    write(repo, {"README.md": f"{PROMPT}, because floats drifted."})
    assert run_json("bootstrap")["added"] and not server.requests
    assert run_json("bootstrap", "--llm")["distilled"]["added"] == [PAGE]
