"""Search quality on labelled sets, through the product's own search.

Each folder under DATA has corpus.jsonl[.gz] and queries.jsonl. One whose name starts with
`prompts` measures recall on prompts instead: a hit among the pages given, and silence.
"""

import argparse
import gzip
import itertools
import json
import os
import shutil
import tempfile
from collections import defaultdict
from pathlib import Path

from lorewell.memory.core.caller import Caller
from lorewell.memory.core.index_jobs import embed_all
from lorewell.memory.core.memory import begin_request
from lorewell.memory.core.wiki import Wiki
from lorewell.memory.recall.evidence import relevant_pages
from lorewell.memory.search.queries import search
from lorewell_indexer.wiki.edits import new_page
from lorewell_indexer.wiki.paths import stem

MODES = ("hybrid", "keyword")
HALVES = ("tuning", "held-out")


def rows(folder, name):
    file = next(folder.glob(f"{name}.jsonl*"))
    with (gzip.open if file.suffix == ".gz" else open)(file, "rt") as lines:
        return [json.loads(line) for line in lines]


def open_wiki(work, name, pages, mode):
    """The pages go in a project, under names that say nothing about them."""
    root = work / "wikis" / name
    if not root.exists():
        (folder := root / "projects/set").mkdir(parents=True)
        (folder / "_project.md").write_text("---\nformat: 1\n---\n")
        for number, page in enumerate(pages):
            header = {"title": page["title"], "type": page.get("kind"), "created": page["created"]}
            (folder / f"p{number}.md").write_text(new_page(header, page["text"]))
    wiki = Wiki(root, work / "home")
    wiki.refresh()
    model_dir = os.environ.get("LOREWELL_MODEL_DIR", "")
    memory = begin_request(
        wiki, Caller(project="set", keyword_only=mode == "keyword", model_dir=model_dir)
    )
    if mode == "hybrid" and not embed_all(memory):
        raise SystemExit("There is no model. Run `make model`.")
    return memory


def found_ids(hits, pages):
    return [pages[int(stem(hit.entry.path)[1:])]["id"] for hit in hits]


def by_wiki(folder):
    pages, queries = defaultdict(list), defaultdict(list)
    for name, groups in (("corpus", pages), ("queries", queries)):
        for row in rows(folder, name):
            groups[row["wiki"]].append(row)
    return [(f"{folder.name}-{wiki}", pages[wiki], asked) for wiki, asked in queries.items()]


def add_half_option(parser):
    parser.add_argument("--half", choices=HALVES, help="only every other query")


def half_of(wikis, half):
    """Constants are tuned on one half of the queries, and judged on the other."""
    if not half:
        return wikis
    turns = itertools.cycle(HALVES)
    return [
        (name, pages, [q for q in asked if next(turns) == half]) for name, pages, asked in wikis
    ]


def search_scores(work, wikis, mode):
    ranks = []
    for name, pages, queries in wikis:
        if not queries:
            continue
        memory = open_wiki(work, name, pages, mode)
        for query in queries:
            found = found_ids(search(memory, query["text"]).hits, pages)
            ranks.append(next((n for n, i in enumerate(found, 1) if i in query["relevant"]), None))
    any_at_5 = percent([rank is not None and rank <= 5 for rank in ranks])
    return f"any@5 {any_at_5}  MRR {percent([1 / rank if rank else 0 for rank in ranks])}"


def prompt_scores(work, folder, mode, others=(), label=""):
    hits, silences = [], []
    for name, pages, queries in by_wiki(folder):
        pages = [*pages, *others]
        memory = open_wiki(work, name + label, pages, mode)
        for query in queries:
            found = found_ids(
                [j.hit for j in relevant_pages(memory, query["text"]) if j.earns_body()], pages
            )
            if query["relevant"]:
                hits.append(bool(set(found) & set(query["relevant"])))
            else:
                silences.append(not found)
    return f"hit {percent(hits)}  silence {percent(silences)}"


def crowds(data):
    """A thousand other pages, of two kinds, to put beside the notes."""
    from corpus import notes

    made = notes(1000)
    yield (
        "made-up notes",
        [{"id": n, "title": t, "created": None, "text": b} for n, t, _, b in made],
    )
    if (data / "cosqa").is_dir():
        yield "functions", rows(data / "cosqa", "corpus")[:1000]


def percent(values):
    return f"{100 * sum(values) / len(values):5.1f}"


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--only", default="", help="the sets whose names start with this")
    parser.add_argument("--mode", choices=MODES)
    parser.add_argument("--work", type=Path, help="keep the wikis and vectors here between runs")
    parser.add_argument("--config", type=Path, help="a config.toml, to try another model")
    add_half_option(parser)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        work = options.work or Path(scratch)
        if options.config:
            (work / "home").mkdir(parents=True, exist_ok=True)
            shutil.copy(options.config, work / "home/config.toml")
        for folder in sorted(options.data.glob(f"{options.only}*/")):
            for mode in [options.mode] if options.mode else MODES:
                if not folder.name.startswith("prompts"):
                    scores = search_scores(work, half_of(by_wiki(folder), options.half), mode)
                    print(f"{folder.name:42}{mode:9}{scores}", flush=True)
                    continue
                print(f"{folder.name:42}{mode:9}{prompt_scores(work, folder, mode)}", flush=True)
                for label, others in () if options.config else crowds(options.data):
                    scores = prompt_scores(work, folder, mode, others, label)
                    print(f"{'  with 1,000 ' + label:42}{mode:9}{scores}", flush=True)


if __name__ == "__main__":
    main()
