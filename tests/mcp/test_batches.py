"""Protocol 2025-03-26 lets a client send several messages as one array."""

import json

from support import run


def message(method, id=None, **params):
    return {"jsonrpc": "2.0", "method": method, "params": params} | ({"id": id} if id else {})


WRITE = {"title": "Cents", "body": "Prices are integer cents.", "scope": "global"}
NOTICE = message("notifications/initialized")
BATCH = [
    message("ping", 2),
    NOTICE,
    message("tools/call", "three", name="memory_write", arguments=WRITE),
    7,
]


def check(answers):
    by_id = {answer["id"]: answer for answer in answers}
    assert len(answers) == 3 and by_id[2]["result"] == {} and "error" in by_id[None]
    assert by_id["three"]["result"]["content"][0]["text"].startswith("Saved Cents")


def test_over_stdio(wiki):
    client = {"name": "old", "version": "1"}
    hello = message(
        "initialize", 1, protocolVersion="2025-03-26", capabilities={}, clientInfo=client
    )
    lines = "\n".join(map(json.dumps, [hello, [NOTICE], BATCH, [], [NOTICE] * 101]))
    empty, long, greeting, answers = map(
        json.loads, run(program="lorewell-mcp", input=lines).stdout.splitlines()
    )
    assert empty["error"]["code"] == long["error"]["code"] == -32600
    assert greeting["result"]["protocolVersion"] == "2025-03-26"
    check(answers)


def test_over_http(ann, served):
    def post(client, batch):
        accept = {"Accept": "application/json, text/event-stream"}
        return client.post("/mcp", json=batch, headers=accept)

    reader = served.client(served.token("bob", "read"))
    assert post(reader, BATCH[2:3]).json()[0]["result"]["isError"]
    check(post(ann, BATCH).json())
    assert [post(ann, batch).status_code for batch in ([NOTICE], [])] == [202, 400]
