"""Uses Lorewell as another program would, and notes the shape of every answer.

It touches only what is public, so that it runs with any release.
"""

import contextlib
import io
import json
import shlex
import subprocess
import sys
import threading
import urllib.error
import urllib.request
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path
from unittest import mock

from lorewell.cli.main import main

BIN = Path(sys.executable).parent
_TYPES = {
    dict: "object",
    list: "array",
    str: "string",
    bool: "boolean",
    int: "number",
    float: "number",
}
# Objects whose keys are paths, tags, or the signals that happened to score.
_KEYED_BY_DATA = (
    "revisions",
    "explain",
    "top_tags",
    "by_scope",
    "by_type",
    "by_tier",
    "by_namespace",
)


def shape(value, path="$"):
    """Each key of a JSON value, at any depth, with its type. A null says only that it is there."""
    yield path
    if value is not None:
        yield f"{path} {_TYPES[type(value)]}"
    if isinstance(value, dict):
        is_keyed_by_data = path.rpartition(".")[2] in _KEYED_BY_DATA
        for key, member in value.items():
            yield from shape(member, f"{path}.{'*' if is_keyed_by_data else key}")
    elif isinstance(value, list):
        for item in value:
            yield from shape(item, f"{path}[]")


def accepted_types(schema):
    """The JSON types that a schema accepts, such as `string` and `array of string`."""
    for option in schema.get("anyOf", ()):
        yield from accepted_types(option)
    kinds = schema.get("type", [])
    yield from [kinds] if isinstance(kinds, str) else kinds
    if "items" in schema:
        yield from (f"array of {kind}" for kind in accepted_types(schema["items"]))


class Driver:
    def __init__(self):
        self.facts = set()
        self.url = self.token = ""
        self._http = urllib.request.build_opener(urllib.request.ProxyHandler({}))

    def note(self, subject, answer):
        self.facts.update(f"{subject}: {fact}" for fact in shape(answer))
        return answer

    def command(self, name, arguments=""):
        """Run a command in this process, with `--json`."""
        words = ["lorewell", *name.split(), *shlex.split(arguments), "--json"]
        output, remarks = io.TextIOWrapper(io.BytesIO(), write_through=True), io.StringIO()
        with mock.patch.multiple(sys, argv=words, stdout=output, stderr=remarks):
            try:
                main()
            except SystemExit as end:
                assert not end.code, f"{shlex.join(words)}: {remarks.getvalue()}"
        return self.note(f"command {name}", json.loads(output.buffer.getvalue()))

    @contextlib.contextmanager
    def serving(self, token):
        command = [BIN / "lorewell", "serve", "--port", "0", "--json"]
        with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
            try:
                lines = ""
                while not lines.rstrip().endswith("}"):
                    lines += next(server.stdout)
                self.url, self.token = self.note("command serve", json.loads(lines))["url"], token
                yield
            finally:
                server.kill()

    def route(self, route, query="", **arguments):
        """Arguments fill the path's placeholders, and the rest are the body."""
        method, template = route.split()
        body = {name: value for name, value in arguments.items() if f"{{{name}}}" not in template}
        answer = self._send(method, f"{template.format(**arguments)}?{query}", body)
        # The OpenAPI document describes the other answers, which are noted themselves.
        return self.note(f"route {route}", dict.fromkeys(answer) if "openapi" in answer else answer)

    def failure(self, route):
        try:
            self.route(route)
        except urllib.error.HTTPError as error:
            self.note(f"route {route} {error.code}", json.load(error))

    def tool(self, tool_set, name, **arguments):
        params = {"name": f"memory_{name}", "arguments": arguments}
        result = self._mcp(tool_set, "tools/call", params)
        text = result["content"][0]["text"]
        assert not result.get("isError"), f"{name}: {text}"
        return self.note(f"tool {tool_set} memory_{name}", json.loads(text))

    def tool_arguments(self, tool_set):
        for tool in self._mcp(tool_set, "tools/list", {})["tools"]:
            schema, subject = tool["inputSchema"], f"arguments {tool_set} {tool['name']}"
            for name, argument in schema["properties"].items():
                facts = [f"accepts {kind}" for kind in accepted_types(argument)]
                facts.append("is required" if name in schema.get("required", ()) else "is optional")
                if "default" in argument:
                    facts.append(f"defaults to {json.dumps(argument['default'])}")
                self.facts.update(f"{subject}: {name} {fact}" for fact in facts)
            self.facts.add(f"{subject}: exists")

    def _mcp(self, tool_set, method, params):
        query = "" if tool_set == "default" else f"&tools={tool_set}"
        message = {"jsonrpc": "2.0", "id": 1, "method": method, "params": params}
        return self._send("POST", f"/mcp?project=shop{query}", message)["result"]

    def _send(self, method, path, body):
        headers = {
            "Authorization": f"Bearer {self.token}",
            "Accept": "application/json, text/event-stream",
            "Content-Type": "application/json",
        }
        data = json.dumps(body).encode() if body else None
        request = urllib.request.Request(self.url + path, data, headers, method=method)
        with self._http.open(request, timeout=60) as response:
            return json.load(response)


@contextlib.contextmanager
def scripted_model(answer):
    """The URL of an OpenAI-style server on the loopback that always gives one answer."""

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            self.rfile.read(int(self.headers["Content-Length"]))
            message = {"role": "assistant", "content": json.dumps(answer)}
            usage = {"prompt_tokens": 90, "completion_tokens": 10}
            reply = {"choices": [{"message": message, "finish_reason": "stop"}], "usage": usage}
            self.send_response(200)
            self.send_header("Content-Type", "application/json")
            self.end_headers()
            self.wfile.write(json.dumps(reply).encode())

        def log_message(self, *_):
            pass

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}/v1"
        server.shutdown()
