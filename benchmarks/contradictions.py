"""Measures the contradictions caught among labelled pairs, and false ones among unrelated pages.

Arguments are folders of Markdown, or `corpus.jsonl` files, in which no page contradicts another.
"""

import itertools
import json
import sys
from collections import Counter
from pathlib import Path

from lorewell.memory.search.contradictions.wording import Statement, disagreement
from lorewell_indexer.wiki.page import parse_page

PAIRS = Path(__file__).with_name("pairs")


def labelled(name):
    """Each pair's kind, and its two pages as title and body."""
    for line in (PAIRS / f"{name}.txt").read_text().splitlines():
        if not line.startswith("#"):
            kind, *pages = line.split(" | ")
            yield kind, *(page.partition(" :: ")[::2] for page in pages)


def pages_in(source):
    if source.is_file():
        rows = map(json.loads, source.read_text().splitlines())
        return [(row["title"], row["text"]) for row in rows]
    pages = (parse_page(file.name, file.read_bytes()) for file in sorted(source.rglob("*.md")))
    return [(page.title, page.body) for page in pages]


def main(sources):
    for name in ("tuning", "held_out"):
        flagged, total = Counter(), Counter()
        for kind, one, other in labelled(name):
            total[kind] += 1
            flagged[kind] += bool(disagreement(Statement(*one), Statement(*other)))
        print(name, ", ".join(f"{kind} {flagged[kind]}/{total[kind]}" for kind in total))
    for source in sources:
        pages = [(title, Statement(title, body)) for title, body in pages_in(source)]
        pairs = list(itertools.combinations(pages, 2))
        flags = [(a, b, why) for (a, x), (b, y) in pairs if (why := disagreement(x, y))]
        print(f"{source}: {len(flags)} of {len(pairs):,} pairs of {len(pages)} pages")
        for flag in flags:
            print("  {} | {} | {}".format(*flag))


if __name__ == "__main__":
    main(map(Path, sys.argv[1:]))
