"""Imports Codex's past sessions. A fork's copy of its parent's turns is left out."""

from functools import partial

from lorewell.hosts.transcripts.codex import Codex
from lorewell.importers.readers.transcripts.sessions import read_each
from lorewell.importers.records import Found
from lorewell.importers.sources import Source


def read(source: Source) -> Found:
    names = source.find(r"rollout-[^/]+\.jsonl(\.zst)?", ".jsonl")
    names.sort(key=lambda name: source.file(name).name)  # By date, so a fork follows its parent.
    return read_each(source, names, "codex", partial(_session, source, {}))


def _session(source: Source, earlier: dict[str, list[int]], name: str) -> Codex:
    session = Codex()
    for place, line in source.lines(name):
        with source.left.guard(place):
            session.take(line)
    meta = session.meta
    steps = earlier[session.id] = [hash(step.what) for step in session.steps]
    # Before `history_base`, a fork's file began with a copy of its parent's.
    inherited = [] if "history_base" in meta else earlier.get(meta.get("forked_from_id", ""), [])
    for own, parents in zip(steps, inherited, strict=False):
        if own != parents:
            break
        session.is_copy = True
        del session.steps[0]
    return session
