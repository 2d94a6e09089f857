"""The command line, MCP, both sets of familiar names and the API are doors to one core."""

import json
import re

import pytest

from lorewell.mcp.tools import tools_named
from lorewell.memory.pages import feedback
from lorewell.memory.validity import usage
from lorewell_indexer.errors import LorewellError
from support.upkeep import add, agent, cli, cli_json, saved

FLAGGED = "Flagged as wrong, and not yet reviewed"
CHECK = "Check first: the lock file"


class Refusal(Exception):
    pass


class CommandLine:
    counts = False  # A use is an agent's.

    def __init__(self, memory, served):
        pass

    def search(self, query):
        return [(hit["path"], hit["cautions"]) for hit in cli_json("search", query)["hits"]]

    def read(self, ref):
        return cli_json("show", ref)["cautions"]

    def replace(self, ref, revision):
        cli("edit", ref, "--body", "New.", "--revision", revision)

    def archive(self, ref):
        cli("archive", ref)


class Mcp:
    counts, names = True, ""

    def __init__(self, memory, served):
        self.memory, self.tools = memory, {tool.name: tool for tool in tools_named(self.names)}

    def call(self, name, **arguments):
        return self.tools[name].call(agent(self.memory), arguments)

    def search(self, query):
        return _entries(self.call("memory_search", query=query))

    def read(self, ref):
        [(_, notes)] = _entries(self.call("memory_read", ref=ref))
        return [note for note in notes if not note.startswith("id: ")]

    def replace(self, ref, revision):
        self.call("memory_write", ref=ref, body="New.", revision=revision)

    def archive(self, ref):
        self.call("memory_forget", ref=ref)


class AiMemory(Mcp):
    names = "ai-memory"

    def search(self, query):
        hits = json.loads(self.call("memory_query", query=query))["hits"]
        return [(hit["path"], hit["cautions"]) for hit in hits]

    def read(self, ref):
        return json.loads(self.call("memory_read_page", path=ref))["cautions"]

    def replace(self, ref, revision):
        self.call("memory_write_page", path=ref, body="New.", expected_page_id=revision)

    def archive(self, ref):
        self.call("memory_delete_page", path=ref)


class AiMemoryMcp(Mcp):
    names = "ai-memory-mcp"
    replace = None  # Its tools have no revisions.

    def search(self, query):
        found = json.loads(self.call("memory_recall", context=query, format="json"))["memories"]
        return [(row["path"], row["cautions"]) for row in found]

    def read(self, ref):
        return json.loads(self.call("memory_get", id=ref))["cautions"]

    def archive(self, ref):
        self.call("memory_delete", id=ref)


class Api:
    counts = True

    def __init__(self, memory, served):
        self.client = served().client(served().token())

    def ask(self, method, path, query=(), **options):
        params = {"project": "shop", **dict(query)}
        answer = self.client.request(method, f"/api{path}", params=params, **options)
        if answer.is_error:
            raise Refusal(answer.json()["error"])
        return answer.json()

    def search(self, query):
        hits = self.ask("GET", "/search", {"q": query})["hits"]
        return [(hit["path"], hit["cautions"]) for hit in hits]

    def read(self, ref):
        return self.ask("GET", f"/pages/{ref}")["cautions"]

    def replace(self, ref, revision):
        self.ask("PATCH", f"/pages/{ref}", json={"body": "New."}, headers={"If-Match": revision})

    def archive(self, ref):
        self.ask("DELETE", f"/pages/{ref}")


def _entries(text):
    found = re.findall(r"^## .*, (\S+\.md)\)\n((?:\[.*\]\n)*)", text, re.MULTILINE)
    return [(path, [line[1:-1] for line in notes.splitlines()]) for path, notes in found]


@pytest.fixture(params=[CommandLine, Mcp, AiMemory, AiMemoryMcp, Api])
def door(request, memory, monkeypatch):
    monkeypatch.setenv("LOREWELL_KEYWORD_ONLY", "1")
    add(memory, "Cache port", "The cache port is 6380. Port of the cache.")
    feedback.give(memory, "Cache port", "wrong")
    add(memory, "Cache library", "We pin the client.", scope="global", check="the lock file")
    add(memory, "Old cache", "Memcached.", expires="2001-01-01")
    add(memory, "Blog cache", "Another project's cache port.", project="blog")
    add(memory.acting(persona="critic"), "Private cache", "A persona's cache port.")
    saved(memory, {"a/twin.md": "One.", "b/twin.md": "Two."})
    return request.param(memory, lambda: request.getfixturevalue("served"))


def uses(memory):
    entries = memory.lookup.entries(memory.lookup.having(["type"], "note"))
    return {path: use.count for path, use in usage.uses(memory, entries).items() if use.count}


def test_hits_and_their_cautions(door, memory):
    hits = [("projects/shop/notes/cache-port.md", [FLAGGED])]
    hits += [("global/notes/cache-library.md", [CHECK])]
    assert door.search("cache port") == hits
    assert uses(memory) == {path: 1 for path, _ in hits if door.counts}


def test_a_read_and_its_cautions(door, memory):
    pages = {
        "projects/shop/notes/cache-port.md": [FLAGGED],
        "projects/shop/notes/old-cache.md": ["Expired"],
    }
    assert {path: door.read(path) for path in pages} == pages
    assert uses(memory) == {path: 1 for path in pages if door.counts}


def test_refusals(door):
    refusals = [
        (door.read, ["nowhere.md"], "No page goes by"),
        (door.read, ["personas/critic/projects/shop/notes/private-cache.md"], "No page goes by"),
        (door.read, ["twin"], "could mean a/twin.md, b/twin.md"),
        (door.replace, ["projects/shop/notes/cache-port.md", "0" * 16], "has changed"),
        (door.archive, ["projects/shop/_project.md"], "makes its folder a scope"),
    ]
    for operation, arguments, cause in refusals:
        if operation:
            with pytest.raises((LorewellError, Refusal), match=cause):
                operation(*arguments)
