"""Derives the constants of the gate on prompt recall, and scores it on prompts that it did not see.

python benchmarks/gate.py NOTES SESSIONS

NOTES is a labelled set of notes and prompts, as quality.py reads. SESSIONS holds recorded sessions
of other projects, as sessions.py reads: none of their prompts should recall one of the notes.
Those are scored as in a session, where the briefing has given some notes whole, and also without.
Constants derived from every second prompt are scored on the rest.
"""

import argparse
import gzip
import json
import pickle
import tempfile
from dataclasses import dataclass, replace
from pathlib import Path
from statistics import mean

import numpy as np

from lorewell.memory.briefing import briefing
from lorewell.memory.recall import evidence, relevance
from lorewell.memory.recall.focus import PART_CHARS
from lorewell.memory.recall.recall import MAX_POINTERS, context_of
from lorewell.memory.sessions.prompts import without_host_text
from quality import MODES, by_wiki, found_ids, open_wiki

# The limits, in percent. Half of the unhelped prompts are too few to ask 94 of.
SILENCE, BODIES, LONG_BODIES, POINTERS = 92, 3, 6, 15


@dataclass
class Case:
    kind: str  # helped, buried, unhelped, short or long
    candidates: list  # the signs of each, its note, whether that is right, and whether briefed


def recorded_prompts(folder):
    """Each distinct prompt, with what a hook would read before it."""
    prompts = {}
    for file in sorted(folder.glob("*.jsonl.gz")):
        with gzip.open(file) as lines:
            for session in map(json.loads, lines):
                request = answer = ""
                for event in session["events"]:
                    answer = event["text"] if event["kind"] == "answer" else answer
                    if event["kind"] in ("prompt", "refusal") and (
                        text := without_host_text(event["text"])
                    ):
                        prompts[text, context_of(text, request, answer)] = None
                        request, answer = text, ""
    return list(prompts)


def cases_of(work, notes, recorded, mode):
    [(name, pages, queries)] = by_wiki(notes)
    memory = open_wiki(work, name, pages, mode)

    briefed = {g.entry.path for g in briefing.compose(memory).pages if g.trigger == "briefing"}

    def case(kind, text, before="", relevant=()):
        judged = evidence.candidates(memory, text, before)
        ids = found_ids([each.hit for each in judged], pages)
        return Case(
            kind,
            [
                (j.signs, i, i in relevant, j.hit.entry.path in briefed)
                for j, i in zip(judged, ids, strict=True)
            ],
        )

    helped = [query for query in queries if query["relevant"]]
    long = [text for text, _ in recorded if len(text) > PART_CHARS]
    return [
        *(case("helped", query["text"], relevant=query["relevant"]) for query in helped),
        *(case("unhelped", query["text"]) for query in queries if not query["relevant"]),
        *(
            case(
                "buried",
                f"{text[:1000]}\n\n{query['text']}\n\n{text[1000:2000]}",
                relevant=query["relevant"],
            )
            for query, text in zip(helped, long, strict=False)
        ),
        *(case("long" if text in long else "short", text, before) for text, before in recorded),
    ]


def strengths(cases, gate):
    """For each kind, a row a case: the best three strengths, the right note's, its place, and the
    best of a note that was not briefed."""
    rows = {}
    for case in cases:
        best = {}
        for signs, note, is_right, _ in case.candidates:
            best[note, is_right] = max(gate.strength(signs), best.get((note, is_right), 0))
        order = sorted(best.items(), key=lambda pair: -pair[1])[: relevance.MAX_RECALLED]
        right = next((at for at, ((_, is_right), _) in enumerate(order) if is_right), None)
        values = [strength for _, strength in order] + [0] * relevance.MAX_RECALLED
        unbriefed = [gate.strength(signs) for signs, *_, briefed in case.candidates if not briefed]
        rows.setdefault(case.kind, []).append(
            [
                *values[:3],
                0 if right is None else values[right],
                right or 0,
                max(unbriefed, default=0),
            ]
        )
    return {kind: np.array(table) for kind, table in rows.items()}


def scores(rows, body, pointer):
    def named(table):
        bodies = (table[:, :3] > body).sum(axis=1)
        return (table[:, 3] > pointer) & (table[:, 4] < bodies + MAX_POINTERS)

    recorded = np.vstack([rows["short"], rows["long"]])
    shares = {
        "hit": rows["helped"][:, 3] > body,
        "silence": rows["unhelped"][:, 0] <= body,
        "named": named(rows["helped"]),
        "named in a long prompt": named(rows["buried"]),
        "bodies": recorded[:, 5] > body,
        "long bodies": rows["long"][:, 5] > body,
        "bodies, unbriefed": recorded[:, 0] > body,
        "long bodies, unbriefed": rows["long"][:, 0] > body,
        "pointers, unbriefed": ((recorded[:, :3] > pointer) & (recorded[:, :3] <= body)).any(
            axis=1
        ),
    }
    return {name: round(100 * float(values.mean()), 1) for name, values in shares.items()}


def derived(cases, gate):
    """The lowest bars within the limits, for the cost of a part that then finds most."""
    best = None
    for part_cost in (0.25, 0.3, 0.35):
        rows = strengths(cases, replace(gate, part_cost=part_cost))
        for body in np.arange(0.7, 1.6, 0.01):
            found = scores(rows, body, body)
            if (
                found["silence"] >= SILENCE
                and found["bodies"] <= BODIES
                and found["long bodies"] <= LONG_BODIES
            ):
                break
        bars = np.arange(0.5, 1, 0.01)
        pointer = next(
            (
                bar
                for bar in bars
                if scores(rows, body, bar * body)["pointers, unbriefed"] <= POINTERS
            ),
            1,
        )
        found = scores(rows, body, pointer * body)
        worth = mean(found[name] for name in ("hit", "hit", "named", "named in a long prompt"))
        if best is None or worth > best[0]:
            best = (
                worth,
                replace(
                    gate,
                    needed=round(gate.needed * float(body), 3),
                    pointer=round(float(pointer), 2),
                    part_cost=part_cost,
                ),
            )
    return best[1]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("notes", type=Path)
    parser.add_argument("sessions", type=Path)
    parser.add_argument(
        "--keep", type=Path, help="a folder that keeps the evidence for the next run"
    )
    given = parser.parse_args()
    for mode, shipped in zip(MODES, (relevance.BY_BOTH, relevance.BY_WORDS), strict=True):
        if (kept := given.keep and given.keep / mode) and kept.exists():
            cases = [Case(*fields) for fields in pickle.loads(kept.read_bytes())]
        else:
            with tempfile.TemporaryDirectory() as work:
                cases = cases_of(Path(work), given.notes, recorded_prompts(given.sessions), mode)
            if kept:
                kept.write_bytes(pickle.dumps([(case.kind, case.candidates) for case in cases]))
        for name, gate, scored in (
            ("from one half, on the other", derived(cases[::2], shipped), cases[1::2]),
            ("from all, on all", derived(cases, shipped), cases),
            ("as shipped, on all", shipped, cases),
            ("as shipped, on the second half", shipped, cases[1::2]),
        ):
            print(f"{mode}, {name}: {gate}\n ", scores(strengths(scored, gate), 1, gate.pointer))


if __name__ == "__main__":
    main()
