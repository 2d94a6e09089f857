"""Imports a made-up ChatGPT export and reports the command's peak memory.

python benchmarks/import_memory.py [--megabytes 500]
"""

import argparse
import json
import os
import random
import subprocess
import sys
import tempfile
import time
import uuid
from pathlib import Path

LIMIT_MB = 300


def conversation(chance, words, number):
    """Twenty turns in one branch. About two thirds of its bytes are text that is kept."""
    mapping, parent, when = {}, None, 1_700_000_000 + number * 3600
    for turn in range(20):
        node = str(uuid.UUID(int=chance.getrandbits(128)))
        lines = (" ".join(chance.choices(words, k=14)) + "." for _ in range(18 if turn % 2 else 2))
        message = {
            "id": node,
            "author": {"role": "assistant" if turn % 2 else "user", "name": None, "metadata": {}},
            "create_time": when + turn,
            "content": {"content_type": "text", "parts": ["\n".join(lines)]},
            "status": "finished_successfully",
            "metadata": {"model_slug": "example", "request_id": node, "citations": []},
            "recipient": "all",
        }
        mapping[node] = {"id": node, "message": message, "parent": parent, "children": []}
        parent = node
    about = {"title": " ".join(chance.choices(words, k=4)), "create_time": when}
    return about | {"mapping": mapping, "current_node": parent, "id": f"chat-{number}"}


def write_export(file, size):
    chance = random.Random(1)
    words = ["".join(chance.choices("etaoinshrdlu", k=chance.randint(3, 9))) for _ in range(20_000)]
    with file.open("w") as stream:
        count = 0
        while stream.tell() < size:
            stream.write(("," if count else "[") + json.dumps(conversation(chance, words, count)))
            count += 1
        stream.write("]")
    return count


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--megabytes", type=int, default=500)
    megabytes = parser.parse_args().megabytes
    with tempfile.TemporaryDirectory() as name:
        home = Path(name)
        count = write_export(export := home / "conversations.json", megabytes * 10**6)
        environment = {"HOME": name, "PATH": os.environ["PATH"], "LOREWELL_SERVICE": "off"}
        command = [
            Path(sys.executable).with_name("lorewell"),
            "import",
            "chatgpt",
            export,
            "--json",
        ]
        started = time.monotonic()
        with (home / "report.json").open("w") as output:
            child = subprocess.Popen(command, env=environment, cwd=home, stdout=output)
            _, status, usage = os.wait4(child.pid, 0)
        assert status == 0 and len(json.loads((home / "report.json").read_text())["added"]) == count
        written = sum(file.stat().st_size for file in (home / "lorewell").rglob("*.md"))
    peak = usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024) / 10**6
    print(f"{megabytes} MB export, {count:,} conversations, {written / 10**6:.0f} MB of pages")
    print(f"{usage.ru_utime + usage.ru_stime:.0f} s of CPU in {time.monotonic() - started:.0f} s")
    print(f"peak memory {peak:.0f} MB (limit {LIMIT_MB})")
    sys.exit(peak > LIMIT_MB)


if __name__ == "__main__":
    main()
