"""Every route, tried with every token that should not open it."""

import itertools
import re

import pytest

from lorewell.mcp.tools import tools_named
from lorewell.memory.admin import projects, tokens
from lorewell.memory.changes import inbox
from lorewell.memory.changes.history import history
from lorewell.memory.mail import handoffs, messages
from lorewell.memory.pages import additions, page_moves, removal, updates
from lorewell.web.api.routes import ENDPOINTS
from lorewell.web.app import build_app
from lorewell.web.middleware import PUBLIC_PATHS
from lorewell.web.settings import MAX_BODY_BYTES
from support import eventually, tree, write
from support.agents import Agent
from support.serving import Served, call_tool

# In every hidden title, path and body. Requests name hidden things only by other names.
CANARY = "zebra"
HIDDEN = "projects/vault/notes/zebra-plan.md"


@pytest.fixture
def names(memory):
    """Fills the wiki, and gives what an outsider might try as a page's or a change's name."""
    owner = memory.acting(cwd="", name="owner", project="vault")
    link = "See [[open-page]]."
    additions.add(owner, "Open page", "About prices. See [[the-alias]].", project="shop")
    pages = [
        additions.add(
            owner, "Zebra plan", f"zebra prices. {link}", fields={"aliases": "the-alias"}
        ),
        additions.add(owner, "Zebra rule", f"zebra prices. {link}", scope="global"),
        additions.add(owner, "Zebra past", "zebra prices"),
        additions.add(owner, "Zebra gone", "zebra prices"),
        additions.add(
            owner.acting(persona="me"),
            "Zebra diary",
            "zebra prices",
            project="shop",
            scope="persona",
        ),
    ]
    moved = additions.add(owner, "Moved page", "zebra prices, once")
    updates.edit(owner, moved.path, body="Harmless now")
    page_moves.move(owner, [moved.path], project="shop")
    removal.archive(owner, [pages[2].path])
    removal.delete(owner, [pages[3].path])
    updates.edit(owner, "global/_global.md", append="zebra guidance")
    write(memory.wiki.root, {"zebra-unfiled.md": f"zebra prices. {link}"})
    left = handoffs.begin(owner, "zebra handoff", shared=True)
    sent = messages.send(owner, "vault", "zebra message")
    with owner.change("Conflict") as draft:
        owner.proposer().file_conflict(draft, HIDDEN, "zebra version", "zebra reason")
    ids = [page.id for page in pages] + [left.id, sent.id, inbox.list_proposals(owner)[0].id]
    ids += [change.id for change in history(memory)]
    return [
        *ids,
        "the-alias",
        HIDDEN,
        "projects/vault",
        "global/_global.md",
        "moved-page",
        "open-page",
    ]


def requests(hosted, names):
    """Each route with each name, for no project, the hidden one and the open one."""
    bodies = {f"/api{e.path}": e.parameters.schemas for e in ENDPOINTS if e.has_body}
    event = {
        "hook_event_name": "SessionStart",
        "session_id": "s",
        "cwd": "/code",
        "prompt": "prices",
    }
    values = {"title": "Zebra plan", "body": "x", "summary": "x", "to": "vault", "payload": event}
    values |= {"append": "x"}
    for route in build_app(hosted).routes:
        for method in sorted((route.methods or {"GET", "POST", "DELETE"}) - {"HEAD"}):
            body = {
                key: value for key, value in values.items() if key in bodies.get(route.path, ())
            }
            if method == "PATCH":
                del body["body"]
            takes_name = "{" in route.path or route.path == "/api/history"
            tried = ["claude"] if "{host}" in route.path else names if takes_name else [""]
            for name, project in itertools.product(
                tried, ["", "vault"] if len(tried) > 1 else ["", "vault", "shop"]
            ):
                query = {"project": project} | ({"q": "prices"} if "search" in route.path else {})
                query |= {"ref": name} if route.path == "/api/history" else {}
                yield method, re.sub(r"\{.*\}", name, route.path), query, body


def leaks(answer):
    """An error may repeat the path that was asked for."""
    return CANARY in answer.lower().replace(HIDDEN, "" if "No page goes" in answer else HIDDEN)


def hidden_files(wiki):
    return {path: data for path, data in tree(wiki.root).items() if "projects/shop/" not in path}


@pytest.mark.slow
@pytest.mark.parametrize("bearer", ["none", "revoked"])
def test_no_route_opens_without_a_valid_token(served, wiki, names, bearer):
    client, before = (
        served.client(served.token("gone") if bearer == "revoked" else None),
        tree(wiki.root),
    )
    if bearer == "revoked":
        assert client.get("/api/whoami").status_code == 200
        tokens.revoke(wiki, "gone")
    for method, path, query, body in requests(served.hosted, names[:1]):
        answer = client.request(method, path, params=query, json=body)
        assert answer.status_code == 401 or path in PUBLIC_PATHS, (method, path)
        assert CANARY not in answer.text.lower()
    assert tree(wiki.root) == before


@pytest.mark.slow
def test_a_token_for_another_project_learns_and_changes_nothing(served, wiki, names):
    client, before = served.client(served.token(projects=["shop"])), hidden_files(wiki)
    assert "Open page" in client.get("/api/search?q=prices").text
    for method, path, query, body in requests(served.hosted, names):
        body |= {"title": "Mine"} if query["project"] == "shop" and "title" in body else {}
        answer = client.request(method, path, params=query, json=body)
        assert answer.status_code < 500 and not leaks(answer.text), (method, path, answer.text)
    assert hidden_files(wiki) == before


@pytest.mark.slow
def test_the_walk_would_see_a_leak(served, names):
    client = served.client(served.token(access="admin"))
    walked = [r for r in requests(served.hosted, names) if r[0] == "GET" and r[2]["project"]]
    shown = {
        path.split("/")[2]
        for _, path, query, _ in walked
        if leaks(client.get(path, params=query).text)
    }
    assert shown >= {"pages", "search", "history", "inbox", "handoffs", "messages", "folders", ""}


def tool_arguments(names):
    """Every tool takes what it knows of these, whatever it calls a page or a project."""
    fixed = dict.fromkeys(("query", "context"), "prices") | {"title": "Zebra rule"}
    fixed |= dict.fromkeys(("body", "content", "summary"), "x") | {"apply": True, "global": True}
    fixed |= dict.fromkeys(("verdict", "signal"), "wrong") | {"to": "vault", "to_project": "vault"}
    fixed |= {"include": ["other_projects"], "path": "notes/mine.md", "pattern": "prices"}
    yield fixed | {"project": "vault", "namespace": "vault", "title": "Zebra plan"}
    yield fixed | {"scope": "global", "namespace": "global"}
    yield fixed | {"include": ["archive"], "query": "", "title": "Mine"}
    for name in names:
        pair = dict.fromkeys(("refs", "ids"), ("open-page", name)) | {"namespace": "shop"}
        pair |= dict.fromkeys(("source_id", "id_a"), "open-page")
        keys = ("ref", "id", "path", "target_id", "id_b", "handoff_id", "message_id")
        yield fixed | pair | dict.fromkeys(keys, name) | {"title": "", "body": None, "append": "x"}
    yield fixed | {"project": "shop", "namespace": "shop", "title": "Mine"}


@pytest.mark.slow
@pytest.mark.parametrize("tool_set", ["", "ai-memory", "ai-memory-mcp"])
def test_nor_does_it_through_any_tool(served, wiki, names, tool_set):
    client, before = served.client(served.token(projects=["shop"])), hidden_files(wiki)
    client.params = {"tools": tool_set}
    tried = tool_arguments([*names[:7], "the-alias", "open-page"])
    for arguments, tool in itertools.product(tried, tools_named(tool_set)):
        known = tool.listing.input_schema["properties"]
        for action in known.get("action", {"enum": [""]})["enum"]:
            used = {  # Any other would be refused before the tool ran.
                name: value
                for name, value in (arguments | {"action": action}).items()
                if name in known and action in tool.actions_using.get(name, [action])
            }
            text = call_tool(client, tool.name, **used)[1]
            assert not leaks(text) and "Lorewell failed" not in text, (tool.name, action, text)
    assert hidden_files(wiki) == before


@pytest.mark.slow
@pytest.mark.parametrize(
    "headers", [{}, {"Lorewell-Project": "vault"}, {"Lorewell-Project": "shop"}]
)
def test_nor_through_hook_events(served, wiki, names, headers):
    client, before = served.client(served.token(projects=["shop"])), hidden_files(wiki)
    for name in ("SessionStart", "UserPromptSubmit", "SubagentStart", "Stop", "SessionEnd"):
        event = {
            "hook_event_name": name,
            "session_id": "s",
            "cwd": "/code",
            "prompt": "prices plan rule",
        }
        answer = client.post("/api/hooks/claude", json={"payload": event}, headers=headers)
        assert answer.status_code == 200 and not leaks(answer.text)
    served.hosted.runtime.stop()
    assert hidden_files(wiki) == before
    assert len(served.owner.wiki.state.database.rows("SELECT * FROM events")) == (
        "shop" in headers.values()
    )


@pytest.mark.slow
def test_a_read_only_token_changes_nothing_and_no_token_reads_a_persona(served, wiki, names):
    client, before = served.client(served.token(access="read")), tree(wiki.root)
    for method, path, query, body in requests(served.hosted, names[:8]):
        assert "diary" not in client.request(method, path, params=query, json=body).text
    assert tree(wiki.root) == before


@pytest.mark.slow
def test_only_an_admin_says_which_repository_a_project_is(served, names):
    claim = {"fields": {"remotes": ["example.com/acme/vault"]}}
    for access, status in (("write", 403), ("admin", 200)):
        client = served.client(served.token(access=access))
        assert (
            client.patch("/api/pages/projects/shop/_project.md", json=claim).status_code == status
        )


@pytest.mark.parametrize(
    ("headers", "status"),
    [
        ({"Host": "other.example"}, 403),
        ({"Host": "localhost:1"}, 200),
        ({"Host": "wiki.example", "Origin": "https://wiki.example"}, 200),
        ({"Origin": "https://wiki.example"}, 200),
        ({"Origin": "http://other.example"}, 403),
        ({"Origin": "http://127.0.0.1:1"}, 403),
        ({"Origin": "null"}, 403),
    ],
)
def test_host_and_origin(wiki, headers, status):
    with Served(wiki, names=("wiki.example",)) as server:
        assert (
            server.client(server.token()).get("/api/whoami", headers=headers).status_code == status
        )


def test_a_large_body_is_refused(ann):
    for content in (b" " * (MAX_BODY_BYTES + 1), iter([b" " * MAX_BODY_BYTES, b" "])):
        assert ann.post("/api/pages", content=content).status_code == 413


def test_each_token_has_its_own_rate(wiki):
    with Served(wiki, requests_per_minute=30) as server:
        busy, calm = server.client(server.token()), server.client(server.token())
        refusal = eventually(lambda: (a := busy.get("/api/whoami")).status_code == 429 and a)
        assert refusal.headers["retry-after"] in ("1", "2")
        assert calm.get("/api/whoami").status_code == 200


def writes_through_every_door(client, project):
    """Try each way of putting the canary into a project. No reply matters."""
    query, text = f"?project={project}", f"{CANARY} text"
    for marker in ({}, {"Lorewell-Project": project}, {"Lorewell-Remote": f"x.org/a/{project}"}):
        for name, fields in (
            ("SessionStart", {}),
            ("UserPromptSubmit", {"prompt": text}),
            ("Stop", {"last_assistant_message": text}),
            ("SessionEnd", {}),
        ):
            event = {"hook_event_name": name, "session_id": str(marker), "cwd": "/w"} | fields
            address = f"/api/hooks/claude{'' if marker else query}"
            client.post(address, json={"payload": event}, headers=marker)
        client.post("/api/pages", json={"title": text, "body": text}, headers=marker)
        client.post("/api/handoffs", json={"summary": text, "shared": True}, headers=marker)
    client.post(f"/api/pages{query}", json={"title": text, "body": text})
    client.post(f"/api/handoffs{query}", json={"summary": text, "shared": True})
    client.post("/api/messages", json={"to": project, "body": text})
    client.patch("/api/pages/Theirs", json={"append": text})
    for tool_set, name, arguments in (
        ("", "write", {"title": text, "body": text, "project": project}),
        ("", "write", {"ref": "Theirs", "append": text}),
        ("", "handoff", {"action": "begin", "summary": text, "project": project}),
        ("", "message", {"action": "send", "to": project, "body": text}),
        ("ai-memory", "write_page", {"path": "a.md", "body": text, "project": project}),
        ("ai-memory", "handoff_begin", {"summary": text, "project": project}),
        ("ai-memory-mcp", "store", {"title": text, "content": text, "namespace": project}),
        ("ai-memory-mcp", "update", {"id": "Theirs", "content": text}),
    ):
        call_tool(client, f"memory_{name}", tool_set, **arguments)


@pytest.mark.parametrize("is_merged", [False, True])
def test_a_token_does_not_follow_its_project_into_another(served, memory, is_merged):
    additions.add(memory, "Ours", "Text.")
    additions.add(memory, "Theirs", "Text.", project="blog")
    client = served.client(served.token(projects=["blog"]))
    if is_merged:
        projects.merge_projects(memory, "blog", "shop")
    before = tree(memory.wiki.root)
    writes_through_every_door(client, "blog")
    served.hosted.runtime.stop()
    assert CANARY not in Agent(memory).start()
    assert (tree(memory.wiki.root) == before) == is_merged


@pytest.mark.parametrize("content", ["", "\n", "---\n---\n", "---\ntitle: Shop\n"])
def test_no_token_makes_the_wiki_read_only(served, memory, content):
    file = "projects/shop/_project.md"
    additions.add(memory, "Ours", "Text.")
    header = "format: 99\n---\n" if "title" in content else "---\nformat: 99\n---\n"
    for limit in (["shop"], []):
        write(memory.wiki.root, {file: content})
        memory.wiki.refresh()
        client = served.client(served.token(projects=limit))
        revision = memory.lookup.entry(file).revision
        for change in ({"append": header}, {"body": header}, {"fields": {"format": "99"}}):
            client.patch(f"/api/pages/{file}", json=change, headers={"If-Match": "*"})
        call_tool(client, "memory_write", ref=file, append=header)
        call_tool(client, "memory_write", ref=file, body=header, revision=revision)
        call_tool(client, "memory_write_page", "ai-memory", path=file, body=header)
        call_tool(client, "memory_update", "ai-memory-mcp", id=file, content=header)
        call_tool(
            client,
            "memory_consolidate",
            "ai-memory-mcp",
            ids=[file, "Ours"],
            title="A",
            summary=header,
        )
        assert not memory.next_request().scopes.newer
        assert client.post(
            "/api/pages?project=shop", json={"title": str(len(limit)), "body": ""}
        ).is_success


def test_a_proposal_is_decided_by_the_path_that_its_write_returned(served, ann, wiki):
    write(wiki.home, {"config.toml": 'approval = "review"'})
    held = ann.post("/api/pages?project=shop", json={"title": "Cents", "body": "Text."}).json()
    admin = served.client(served.token(access="admin"))
    assert admin.post(f"/api/inbox/{held['proposal']}/keep").is_success
    assert (wiki.root / held["path"]).exists()
