import json
import subprocess

from support import BIN


class Relay:
    """`lorewell-mcp`, spoken to line by line, for tests of its process rather than its tools."""

    def __init__(self, **options):
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
        self.process = subprocess.Popen([BIN / "lorewell-mcp"], text=True, **pipes, **options)
        self.count = 0
        client = {"name": "test", "version": "1"}
        self.send("initialize", protocolVersion="2025-06-18", capabilities={}, clientInfo=client)

    def __enter__(self):
        self.greet()
        return self

    def __exit__(self, *_):
        self.close()

    def greet(self):
        assert self.receive()["result"]["serverInfo"]["name"] == "lorewell"
        self.write('{"jsonrpc": "2.0", "method": "notifications/initialized"}')

    def write(self, line):
        print(line, file=self.process.stdin, flush=True)

    def send(self, method, **params):
        self.count += 1
        self.write(
            json.dumps({"jsonrpc": "2.0", "id": self.count, "method": method, "params": params})
        )

    def receive(self):
        return json.loads(self.process.stdout.readline())

    def result(self, tool, **arguments):
        self.send("tools/call", name=tool, arguments=arguments)
        return self.receive()["result"]

    def call(self, tool, **arguments):
        result = self.result(tool, **arguments)
        assert not result["isError"], result
        return result["content"][0]["text"]

    def close(self):
        self.process.communicate(timeout=60)
        return self.process.returncode
