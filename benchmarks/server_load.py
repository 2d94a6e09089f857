"""Many clients read and write through one server. It fails on any error or lost write.

python benchmarks/server_load.py [--clients 32] [--rounds 10] [--pages 500]
"""

import argparse
import http.client
import json
import os
import random
import signal
import statistics
import subprocess
import sys
import tempfile
import time
from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from lorewell.memory.admin import tokens
from lorewell.memory.admin.wikis import init
from lorewell.memory.changes.history import record_outside_edits
from lorewell.memory.core.caller import Caller
from lorewell.memory.core.memory import begin_request
from lorewell.memory.search.contradictions.comparing import compare_a_batch

LOREWELL = Path(sys.executable).with_name("lorewell")
WORDS = [a + b for a in ("cart", "tax", "ship", "pay", "user", "log") for b in "abcdefghijklmnop"]
LOG, COUNTER = "/api/pages/projects/shop/log.md", "/api/pages/projects/shop/counter.md"


class Client:
    def __init__(self, place, name, secret):
        self.connection, self.name = http.client.HTTPConnection(place, timeout=120), name
        self.headers = {"Authorization": f"Bearer {secret}", "Content-Type": "application/json"}
        self.headers["Accept"] = "application/json, text/event-stream"
        self.random, self.times, self.increments = random.Random(name), defaultdict(list), 0

    def ask(self, kind, method, path, body=None, headers=None, allowed=(200, 201)):
        start = time.perf_counter()
        content = body and json.dumps(body).encode()
        self.connection.request(method, path, content, self.headers | (headers or {}))
        response = self.connection.getresponse()
        answer = json.loads(response.read())
        self.times[kind].append(time.perf_counter() - start)
        if response.status not in allowed or answer.get("result", {}).get("isError"):
            raise SystemExit(f"{method} {path} failed with {response.status}: {answer}")
        return answer

    def work(self, rounds):
        for number in range(rounds):
            mark = f"{self.name}round{number}"
            page = {"title": mark, "body": text(self.random), "project": "shop"}
            path = self.ask("add", "POST", "/api/pages", page)["path"]
            if self.ask("search", "GET", f"/api/search?q={mark}")["hits"][0]["path"] != path:
                raise SystemExit(f"{path} was not found right after it was written.")
            self.ask("search", "GET", f"/api/search?q={'+'.join(self.random.sample(WORDS, 3))}")
            params = {"name": "memory_write", "arguments": {"ref": "log", "append": mark}}
            call = {"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": params}
            self.ask("append by MCP", "POST", "/mcp", call)
            seen = self.ask("read", "GET", COUNTER)
            more, condition = {"body": str(int(seen["body"]) + 1)}, {"If-Match": seen["revision"]}
            answer = self.ask("edit if unchanged", "PATCH", COUNTER, more, condition, (200, 412))
            self.increments += "error" not in answer
        return self


def text(chance):
    return " ".join(chance.choices(WORDS, k=60))


def make_wiki(folder, pages):
    wiki, chance = init(folder / "wiki", folder / "home")[0], random.Random(0)
    (shop := wiki.root / "projects/shop").mkdir(parents=True)
    files = {"_project": "---\nformat: 1\n---\n", "log": "", "counter": "0\n"}
    for name, content in (files | {f"page-{n}": text(chance) for n in range(pages)}).items():
        (shop / f"{name}.md").write_text(content)
    record_outside_edits(wiki)
    while compare_a_batch(begin_request(wiki, Caller()), pause=lambda: None):
        pass
    return wiki


def measure(wiki, place, names, rounds):
    owner = begin_request(wiki, Caller())
    clients = [Client(place, name, tokens.create(owner, name)[1]) for name in names]
    start = time.perf_counter()
    with ThreadPoolExecutor(len(clients)) as pool:
        list(pool.map(lambda client: client.work(rounds), clients))
    seconds = time.perf_counter() - start
    count = sum(len(times) for client in clients for times in client.times.values())
    print(f"{len(clients)} at once: {count:,} requests, {count / seconds:.0f} a second")
    for kind in clients[0].times:
        times = sorted(1000 * t for client in clients for t in client.times[kind])
        slow = times[len(times) * 95 // 100]
        print(f"  {kind:18} median {statistics.median(times):6.0f} ms, p95 {slow:6.0f} ms")
    return clients, count / seconds


def lost_writes(wiki, clients, rounds):
    shop = wiki.root / "projects/shop"
    marks = {f"{client.name}round{number}" for client in clients for number in range(rounds)}
    logged, added = (shop / "log.md").read_text().split(), {f.stem for f in shop.glob("notes/*")}
    increments = sum(client.increments for client in clients)
    committed = sum(path.startswith("projects/shop/notes/") for path in wiki.git.tree())
    miscounted = abs(increments - int((shop / "counter.md").read_text()))
    repeated = len(logged) - len(set(logged))
    lost = len(marks ^ set(logged)) + len(marks ^ added) + len(marks) - committed
    print(f"{2 * len(marks) + increments:,} writes, {lost + miscounted + repeated} lost or doubled")
    return lost + miscounted + repeated


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    for name, default in (("clients", 32), ("rounds", 10), ("pages", 500)):
        parser.add_argument(f"--{name}", type=int, default=default)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        wiki = make_wiki(Path(folder), options.pages)
        environment = os.environ | {
            "LOREWELL_HOME": str(wiki.home),
            "LOREWELL_WIKI": str(wiki.root),
        }
        indexed = subprocess.check_output([LOREWELL, "index", "--json"], env=environment)
        print(f"{options.pages:,} pages, {json.loads(indexed)['mode']} search")
        command = [LOREWELL, "serve", "--port", "0", "--json"]
        with subprocess.Popen(
            command, env=environment, stdout=subprocess.PIPE, stderr=None
        ) as server:
            try:
                place = json.loads(server.stdout.readline())["url"].removeprefix("http://")
                alone, base = measure(wiki, place, ["alone"], options.rounds)
                names = [f"client{number}" for number in range(options.clients)]
                crowd, rate = measure(wiki, place, names, options.rounds)
            finally:
                server.send_signal(signal.SIGINT)
        print(f"{options.clients} clients get {rate / base:.2f} times the throughput of one")
        sys.exit(bool(lost_writes(wiki, alone + crowd, options.rounds)))


if __name__ == "__main__":
    main()
