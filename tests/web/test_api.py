"""The API and MCP, as a client with a good token uses them."""

import json
import signal
import subprocess

import httpx2
import jsonschema
import pytest

from support import BIN, run, run_json, tree, write
from support.serving import call_tool

PAGE = "/api/pages/projects/shop/notes/cents.md"


def add(client, title="Cents", body="Prices are integer cents.", **more):
    return client.post("/api/pages", json={"title": title, "body": body, "project": "shop"} | more)


def test_a_page_is_written_found_changed_and_archived(ann):
    assert add(ann, tags=["money"]).status_code == 201
    read = ann.get(PAGE)
    assert read.headers["etag"] == f'"{read.json()["revision"]}"'
    assert (read.json()["tags"], read.json()["fields"]["agent"]) == (["money"], "ann")
    assert [h["title"] for h in ann.get("/api/search?q=prices&tag=money").json()["hits"]] == [
        "Cents"
    ]
    seen = {"If-Match": read.headers["etag"]}
    assert ann.patch(PAGE, json={"body": "New"}).status_code == 428
    saved = ann.patch(PAGE, json={"body": "New"}, headers=seen)
    stale = ann.patch(PAGE, json={"body": "Lost"}, headers=seen)
    assert (stale.status_code, stale.headers["etag"]) == (412, saved.headers["etag"])
    change = ann.get(f"/api/history/{saved.json()['change']}").json()
    assert change["change"]["actor"] == "ann" and change["files"][0]["after"].endswith("New\n")
    assert ann.delete(PAGE, headers=seen).status_code == 412
    assert ann.delete(PAGE).json()["path"] == "_archive/projects/shop/notes/cents.md"
    assert ann.get("/api/search?q=new").json()["hits"] == []


def test_a_search_says_when_it_ignored_quotes(ann):
    add(ann)
    found = ann.get("/api/search", params={"q": 'prices "in euros"'}).json()
    assert found["loosened"] and len(found["hits"]) == 1
    assert not ann.get("/api/search", params={"q": 'prices "integer cents"'}).json()["loosened"]
    assert "quotes were ignored" in ann.get("/web/search", params={"q": 'prices "in euros"'}).text


def test_a_write_names_its_project_and_a_search_need_not(ann):
    assert add(ann, project="").status_code == 400
    assert not call_tool(ann, "memory_write", title="Cents", body="Text")[0]
    add(ann)
    add(ann, project="blog")
    add(ann, project="", scope="global")
    assert len(ann.get("/api/search?q=cents").json()["hits"]) == 3
    assert len(ann.get("/api/search?q=cents&project=blog").json()["hits"]) == 2


@pytest.mark.parametrize(
    ("route", "key"),
    [("pages?order=path", "pages"), ("search?q=cents", "hits"), ("history?ref=", "changes")],
)
def test_paging_gives_each_item_once(ann, route, key):
    for number in range(5):
        add(ann, f"Page {number}")
    items, offset = [], 0
    while offset is not None:
        answer = ann.get(f"/api/{route}&limit=2&offset={offset}").json()
        items, offset = items + answer[key], answer["next"]
    assert items == ann.get(f"/api/{route}").json()[key] and len(items) >= 5


def test_a_repeated_request_is_applied_once(ann):
    add(ann)
    for status in (200, 409):
        answer = ann.patch(PAGE, json={"append": "Again"}, headers={"Idempotency-Key": "one"})
        assert answer.status_code == status
    assert ann.get(PAGE).json()["body"].count("Again") == 1


@pytest.mark.parametrize(
    "body",
    [
        b"{",
        b"[]",
        b"\xff",
        b'{"title": 1}',
        b'{"titel": "x"}',
        b'{"title": "\\ud800"}',
        b"[" * 9999,
    ],
    ids=range(7),
)
def test_a_bad_body_is_explained(ann, body):
    answer = ann.post("/api/pages", content=body)
    assert answer.status_code == 400 and answer.json()["error"].endswith(".")


@pytest.mark.parametrize(
    "route",
    [
        *("api/pages/..%2F..%2F.lorewell/machine", "api/pages/.git/config", "api/pages/a%00b.md"),
        *("api/pages//etc/x.md", "api/pages/", "api/history/HEAD", "api/history?ref=%00"),
        *("api/search", "api/search?q=a&limit=0", "api/search?q=a&offset=5000", "mcp?tools=none"),
        *("api/pages?project=../x", "web/pages/%ff", "web/folders/none", f"api/pages/{'a' * 3000}"),
    ],
    ids=range(15),
)
def test_a_bad_address_is_explained(ann, route):
    assert ann.get(f"/{route}").status_code in (400, 404)


def test_a_handoff_is_its_creators_unless_shared(served, ann):
    bob, boss = served.client(served.token("bob")), served.client(served.token("boss", "admin"))
    private, shared = (
        ann.post("/api/handoffs", json={"project": "shop", **more}).json()
        for more in ({"summary": "Half-done zebra"}, {"summary": "Anyone", "shared": True})
    )
    assert [h["id"] for h in bob.get("/api/handoffs").json()["handoffs"]] == [shared["id"]]
    routes = [f"/api/history/{c['id']}" for c in bob.get("/api/history").json()["changes"]]
    routes += [f"/{kind}/pages/{private['path']}" for kind in ("api", "web")]
    assert not any("zebra" in bob.get(route).text for route in routes)
    assert bob.post(f"/api/handoffs/{private['id']}/accept").status_code == 404
    assert bob.post(f"/api/handoffs/{shared['id']}/cancel").status_code == 403
    assert bob.post(f"/api/handoffs/{shared['id']}/accept").json()["claimed_by"] == "bob"
    assert ann.post(f"/api/handoffs/{shared['id']}/accept").status_code == 409
    for client, allowed in ((bob, False), (boss, True)):
        assert call_tool(client, "memory_handoff", action="show", id=private["id"])[0] == allowed
    assert boss.post(f"/api/handoffs/{private['id']}/accept").json()["status"] == "claimed"


def test_messages(ann):
    add(ann)
    add(ann, project="blog")
    for body in ("First", "Second"):
        sent = ann.post("/api/messages", json={"project": "blog", "to": "shop", "body": body})
    assert len(ann.get("/api/messages?project=shop").json()["messages"]) == 2
    assert ann.delete(f"/api/messages/{sent.json()['id']}?project=blog").status_code == 200
    popped = [ann.post("/api/messages/pop?project=shop").json()["message"] for _ in range(2)]
    assert (popped[0]["body"], popped[1]) == ("First", None)


def test_only_an_admin_decides_a_proposal(served, ann, wiki):
    write(wiki.home, {"config.toml": 'approval = "review"\n'})
    assert add(ann).status_code == 202 and ann.get(PAGE).status_code == 404
    keep = f"/api/inbox/{ann.get('/api/inbox').json()['proposals'][0]['id']}/keep"
    assert ann.post(keep).status_code == 403
    assert served.client(served.token("boss", "admin")).post(keep).status_code == 200
    assert ann.get(PAGE).status_code == 200


def test_answers_fit_the_openapi_document(ann):
    add(ann)
    document = ann.get("/api/openapi.json").json()
    checked = 0
    for path, operations in document["paths"].items():
        if "get" in operations and "{id}" not in path:
            asked = {"q": "cents"} if "search" in path else {}
            answer = ann.get(path.replace("{ref}", "cents"), params=asked | {"project": "shop"})
            schema = operations["get"]["responses"]["200"]["content"]["application/json"]["schema"]
            jsonschema.validate(answer.json(), schema | {"components": document["components"]})
            checked += 1
    assert checked == 10


@pytest.mark.parametrize("mode", ["auto", "legacy"])
def test_the_official_mcp_client(served, mode):
    async def talk(client):
        saved = await client.call_tool("memory_write", {"title": "Cents", "body": "Use integers"})
        found = await client.call_tool("memory_search", {"query": "integers"})
        return saved, found.content[0].text, {t.name for t in (await client.list_tools()).tools}

    saved, found, names = served.mcp(served.token(), talk, "?project=shop", mode=mode)
    assert (
        not saved.is_error and "projects/shop/notes/cents.md" in found and "memory_write" in names
    )
    saved, found, names = served.mcp(served.token(access="read"), talk, mode=mode)
    assert saved.is_error and "Use integers" in found and "memory_write" not in names


@pytest.mark.slow
def test_the_commands(wiki):
    secret = run_json("token", "create", "laptop", "--project", "Shop")["token"]
    assert "Revoke it" in run("token", "create", "LAPTOP", ok=False).stderr
    listed = run_json("token", "list")["tokens"]
    assert [(t["name"], t["access"], t["projects"]) for t in listed] == [
        ("laptop", "write", ["shop"])
    ]
    stored = (file.read_bytes() for file in wiki.home.parent.rglob("*") if file.is_file())
    assert not any(secret.encode() in data for data in stored)
    command = [BIN / "lorewell", "--keyword-only", "serve", "--port", "0", "--json"]
    with subprocess.Popen(command, stdout=subprocess.PIPE) as server:
        try:
            said = json.loads(server.stdout.readline())
            headers = {"Authorization": f"Bearer {secret}"}
            with httpx2.Client(
                base_url=said["url"], headers=headers, trust_env=False, timeout=60
            ) as http:
                assert said["url"].startswith("http://127.0.0.1:") and add(http).status_code == 201
                taken = run("serve", "--port", said["url"].rpartition(":")[2], ok=False)
                assert "Cannot listen" in taken.stderr
                run("token", "revoke", "laptop")
                assert http.get(PAGE).status_code == 401
        finally:
            server.send_signal(signal.SIGINT)
    assert server.returncode == 0


def test_reading_ties_no_project_to_a_remote(served, ann):
    ann.post("/api/pages?project=api", json={"title": "One", "body": "x"})
    before = tree(served.hosted.wiki.root)
    ann.headers["Lorewell-Remote"] = "git@example.com:acme/api.git"
    assert ann.get("/api/search?q=one").json()["hits"]
    assert "One" in call_tool(ann, "memory_search", query="one")[1]
    assert tree(served.hosted.wiki.root) == before
    call_tool(ann, "memory_write", title="Two", body="x")
    assert b"acme/api" in tree(served.hosted.wiki.root)["projects/api/_project.md"]
