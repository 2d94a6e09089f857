"""Measures redaction: secrets caught, look-alikes spared, alarms on real text, and time.

redaction.py [--data FOLDER]… [--against PYTHON] [--show]

A folder holds Markdown files, or sessions as .jsonl.gz. PYTHON belongs to another install of
Lorewell, which is measured on the same texts.
"""

import argparse
import collections
import gzip
import json
import re
import statistics
import subprocess
import sys
from pathlib import Path

from redaction_samples import samples

EACH = 20
MARK = "[REDACTED:"
SETS = ("secrets", "secrets_held_out", "look_alikes", "look_alikes_held_out")
COLD_TEXTS = (
    "Can you fix the rounding in the cart and run the tests?",
    "curl -u ann:walrus42 -H 'X-Api-Key: a1b2c3d4e5' https://example.com && echo token: ok",
)
COLD_RUNS = 15
# Run by each Python in turn. A hook has loaded the first line's modules before it redacts.
WORKER = """
import dataclasses, enum, json, pathlib, re, sys, time, tomllib, typing, lorewell_indexer.errors
texts, started = json.load(sys.stdin), time.process_time()
try:
    from lorewell.memory.text.redaction import Redactor
except ImportError:
    from lorewell.memory.redaction import Redactor
results, times = [], [time.process_time() - started]
for text in texts:
    started = time.process_time()
    results.append(Redactor()(text))
    times.append(time.process_time() - started)
json.dump([results, times], sys.stdout)
"""


def redacted(python, texts):
    """The results, and the seconds of the import and of each call."""
    given = json.dumps(texts)
    done = subprocess.run(
        [python, "-c", WORKER], input=given, capture_output=True, text=True, check=True
    )
    return json.loads(done.stdout)


def score(python, name, show):
    made = list(samples(name, EACH))
    results, _ = redacted(python, [sample.text for sample in made])
    right, total, wrong = collections.Counter(), collections.Counter(), {}
    for sample, result in zip(made, results, strict=True):
        is_right = sample.is_caught(result) if name.startswith("secrets") else result == sample.text
        right[sample.group] += is_right
        total[sample.group] += 1
        if not is_right:
            wrong.setdefault(sample.form, []).append(result)
    groups = ", ".join(f"{group} {right[group] / total[group]:.0%}" for group in total)
    print(f"{name:22}{right.total() / total.total():6.1%} of {len(made) // EACH} forms: {groups}")
    for missed in wrong.values() if show else ():
        print(f"    {len(missed):2}× {missed[0][:150]!r}")


def real_texts(folder):
    for file in sorted(folder.rglob("*.md")):
        yield file.read_text(encoding="utf-8")
    for file in sorted(folder.rglob("*.jsonl.gz")):
        for line in gzip.decompress(file.read_bytes()).splitlines():
            for event in json.loads(line).get("events", ()):
                yield from filter(None, map(event.get, ("text", "command", "output")))


def alarms(python, folder, show):
    texts = list(real_texts(folder))
    results, (_, *times) = redacted(python, texts)
    counts = [new.count(MARK) - old.count(MARK) for old, new in zip(texts, results, strict=True)]
    size = sum(map(len, texts)) / 1e6
    print(
        f"{folder.name:22}{sum(counts)} redactions in {sum(map(bool, counts))} of {len(texts)} "
        f"texts ({size:.1f} MB); a call takes {statistics.median(times) * 1e3:.2f} ms, "
        f"a MB {sum(times) / size:.2f} s"
    )
    for result in results if show else ():
        for place in re.findall(rf".{{0,60}}{re.escape(MARK)}.{{0,40}}", result):
            print(f"    {place!r}")


def cold(python):
    for text in COLD_TEXTS:
        runs = [redacted(python, [text])[1] for _ in range(COLD_RUNS)]
        loading, call = (statistics.median(times) * 1e3 for times in zip(*runs, strict=True))
        print(f"{'cold':22}import {loading:.1f} ms, first call {call:.1f} ms: {text[:30]}…")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, action="append", default=[])
    parser.add_argument("--against")
    parser.add_argument("--show", action="store_true", help="list each miss and each alarm")
    options = parser.parse_args()
    for python in filter(None, (sys.executable, options.against)):
        print(python)
        for name in SETS:
            score(python, name, options.show)
        for folder in options.data:
            alarms(python, folder, options.show)
        cold(python)


if __name__ == "__main__":
    main()
