"""Draws lessons from what a repository says about itself."""

import hashlib
from collections.abc import Iterator, Mapping
from functools import partial

from lorewell.llm import consent, grounding, lessons
from lorewell.llm.consolidating import turn
from lorewell.llm.learning import Evidence, Learned, learn
from lorewell.llm.lessons import Lesson
from lorewell.llm.llm_client import LlmClient
from lorewell.llm.style import style_for
from lorewell.memory.core.memory import Memory
from lorewell_indexer.errors import LorewellError

_BATCH_CHARS = 10_000


def distil(memory: Memory, sources: Mapping[str, str], instructions: str = "") -> Learned:
    """Have the model draw lessons from a repository's texts, and save them.

    `sources` are texts by their path or commit. One that has not changed is not sent again.
    """
    project = consent.current_project(memory)
    llm_client = LlmClient(memory, [project])
    learned = Learned()
    style = style_for(llm_client, instructions)
    state = memory.wiki.state
    key = f"llm:{project}:read"
    with turn(memory):
        read = set(state.get(key, []))
        for batch in _batches({n: text for n, text in sources.items() if _mark(text) not in read}):
            source = "\n\n".join(f"# {name}\n\n{text}" for name, text in batch.items())
            try:
                drawn = lessons.draw(llm_client, "bootstrap", source, style)
            except LorewellError as error:
                if not learned.changes:
                    raise
                learned.failures.append(f"{error} Run it again for the rest.")
                break
            summary = "Distil the repository's documents"
            learned.include(learn(llm_client.writer(), summary, drawn, partial(_evidence, batch)))
            read |= set(map(_mark, batch.values()))
            state.set(key, sorted(read))
    return learned


def _batches(sources: Mapping[str, str]) -> Iterator[dict[str, str]]:
    batch: dict[str, str] = {}
    for name, text in sources.items():
        if batch and sum(map(len, batch.values())) + len(text) > _BATCH_CHARS:
            yield batch
            batch = {}
        batch[name] = text
    if batch:
        yield batch


def _evidence(batch: Mapping[str, str], lesson: Lesson) -> Evidence:
    name = next(
        (name for name, text in batch.items() if grounding.quotes(text, lesson.evidence)), ""
    )
    return Evidence(f"From {name or 'the repository'}", ref=name or next(iter(batch)))


def _mark(text: str) -> str:
    return hashlib.sha256(text.encode(errors="replace")).hexdigest()[:16]
