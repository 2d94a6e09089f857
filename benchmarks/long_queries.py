"""Whether the model helps on long queries: hybrid search against keyword-only.

DATA holds `retrieval/` (the sets of quality.py), `vaults/foam-docs` and `sessions/`. The queries:

- foam, lorewell: questions of several parts about a tool's documentation, from `questions/`
- plans: a coding session's long first prompt, which should find what the agent answered
- one page: three questions that one page answers, joined
- three pages: three questions that different pages answer, joined. Any of the pages will do
"""

import argparse
import random
import tempfile
from collections import defaultdict
from pathlib import Path

from lorewell_indexer.wiki.paths import stem
from quality import MODES, add_half_option, by_wiki, half_of, rows, search_scores

HERE = Path(__file__).parent
PARTS = 3
JOINED_PER_SET = 120
PLAN_CHARS = range(300, 10_000)
ANSWER_CHARS = 2500


def docs(tool, folder):
    pages = []
    for file in sorted(folder.rglob("*.md")):
        name, lines = file.relative_to(folder).as_posix(), file.read_text().splitlines()
        title = next((line[2:] for line in lines if line.startswith("# ")), stem(name))
        pages.append({"id": name, "title": title, "created": None, "text": "\n".join(lines)})
    queries = []
    for line in (HERE / f"questions/{tool}.txt").read_text().splitlines():
        if not line.startswith("#"):
            names, _, text = line.partition(" | ")
            ends = tuple(f"{name}.md" for name in names.split())
            relevant = [page["id"] for page in pages if page["id"].endswith(ends)]
            queries.append({"text": text, "relevant": relevant})
    return [(tool, pages, queries)]


def plans(folder):
    for file in sorted(folder.glob("*.jsonl.gz")):
        project, pages, queries = file.name.partition(".")[0], [], []
        for session in rows(folder, project):
            prompts, answers = (
                [event["text"] for event in session["events"] if event["kind"] == kind]
                for kind in ("prompt", "answer")
            )
            if not prompts or not answers:
                continue
            text = "\n\n".join(answers)[:ANSWER_CHARS]
            pages.append({"id": session["id"], "title": "Session", "created": None, "text": text})
            if len(prompts[0]) in PLAN_CHARS:
                queries.append({"text": prompts[0], "relevant": [session["id"]]})
        yield f"plans-{project}", pages, queries


def joined(folder, same_page):
    """No question is used twice, so the halves share none."""
    wikis = by_wiki(folder)
    for name, pages, questions in wikis:
        random.Random(0).shuffle(questions)
        groups = defaultdict(list)
        for question in questions:
            groups[tuple(question["relevant"]) if same_page else ()].append(question)
        queries = [
            _as_one(group[start : start + PARTS])
            for group in groups.values()
            for start in range(0, len(group) - PARTS + 1, PARTS)
        ]
        yield name, pages, queries[: JOINED_PER_SET // len(wikis)]


def _as_one(questions):
    return {
        "text": " ".join(question["text"].rstrip("?") + "?" for question in questions),
        "relevant": [page for question in questions for page in question["relevant"]],
    }


def cases(data):
    return {
        "foam": docs("foam", data / "vaults/foam-docs"),
        "plans": list(plans(data / "sessions")),
        "locomo, one page": list(joined(data / "retrieval/locomo", same_page=True)),
        "locomo, three pages": list(joined(data / "retrieval/locomo", same_page=False)),
        "cosqa, three pages": list(joined(data / "retrieval/cosqa", same_page=False)),
    }


def run(description, sets_in, measure):
    parser = argparse.ArgumentParser(
        description=description, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("data", type=Path)
    parser.add_argument("--work", type=Path, help="keep the wikis and vectors here between runs")
    add_half_option(parser)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        for label, wikis in sets_in(options.data).items():
            chosen = half_of(wikis, options.half)
            for mode in MODES:
                scores = measure(Path(options.work or scratch).resolve(), chosen, mode)
                print(f"{label:24}{mode:9}{scores}", flush=True)


if __name__ == "__main__":
    run(__doc__, cases, search_scores)
