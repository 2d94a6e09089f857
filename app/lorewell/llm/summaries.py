"""Has a model write one page's text from several, and a catch-up in prose."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from pydantic import Field

from lorewell.llm import consent, grounding
from lorewell.llm.errors import BadAnswer
from lorewell.llm.learning import Learned, write_unless_pinned
from lorewell.llm.llm_client import Answer, LlmClient
from lorewell.memory.core.memory import Memory
from lorewell.memory.pages import merges
from lorewell.memory.pages.updates import checked_page, set_header
from lorewell.memory.recall.catch_up import catch_up
from lorewell.memory.search import reader
from lorewell.memory.sessions.markup import inert
from lorewell.memory.text.agent_text import TAG
from lorewell_indexer.errors import Invalid
from lorewell_indexer.wiki import edits
from lorewell_indexer.wiki.links import body_links

_MERGED_CHARS = 16_000
_MIN_FOUNDED = 0.4
_LINK = re.compile(r"\[\[[^\[\]\n]++\]\]|\[[^\[\]\n]*+\]\([^()\s]++\)")
_MERGE = (
    "Write one Markdown note that says everything that `pages` say, once, with no title. Keep "
    "each reason, number, link and piece of code as it is. Add nothing. Say where they clash."
)
_CATCH_UP = (
    "From `notes`, tell a developer who is coming back to this project what happened, what was "
    "decided and what is still open, in at most three short paragraphs. Add nothing."
)


class Prose(Answer):
    text: str = Field(min_length=10)


@dataclass(frozen=True)
class Summary:
    body: str
    revisions: dict[str, str]  # of the pages that it was written from, by path


def merge_summary(memory: Memory, refs: Sequence[str]) -> Summary:
    """Have the model write one text from several pages, without saving it.

    A text that loses or invents much is refused.
    """
    pages = list({p.path: p for p in (reader.show(memory, r).page for r in refs)}.values())
    if len(pages) < 2:
        raise Invalid("Name at least two different pages to merge.")
    merges.check_live(memory, [page.path for page in pages])
    source = "\n".join(page.body for page in pages)
    if len(source) > _MERGED_CHARS:
        raise Invalid(f"A model merges {_MERGED_CHARS:,} characters at most. Name fewer pages.")
    llm_client = LlmClient.for_pages(memory, (page.path for page in pages))
    if secret := next(
        (p for p in pages if llm_client.clean(p.body).split() != p.body.split()), None
    ):
        raise Invalid(f"{secret.path} holds text that is never sent. Merge it without the LLM.")
    titled = "\n".join([source, *(page.title for page in pages)])

    def check(answer: Prose) -> None:
        if not grounding.keeps(answer.text, [page.body for page in pages]):
            raise BadAnswer("left out part of what the pages say")
        _check_founded(answer, titled)

    data = {"pages": [llm_client.page(page, page.body, _MERGED_CHARS) for page in pages]}
    text = llm_client.ask("merge", _MERGE, data, Prose, 6000, check=check).text
    return Summary(_with_known_links(text, source), {page.path: page.revision for page in pages})


def merge_with(memory: Memory, summary: Summary, title: str = "", reason: str = "") -> Learned:
    """Merge the summarised pages into the first, with the summary as its body.

    If any is pinned, none is merged, and the text goes to the inbox.
    """
    paths = list(summary.revisions)
    learned = Learned()
    writer = LlmClient.for_pages(memory, paths).writer()
    with writer.change(f"Merge {len(paths)} pages into {paths[0]}", reason=reason) as draft:
        pages = [checked_page(draft, *seen) for seen in summary.revisions.items()]
        note = f"A model's summary of {len(paths)} pages"
        if pinned := next((page for page in pages if page.pinned), None):
            text = edits.set_fields(edits.replace_body(pinned.text, summary.body), _basis(note))
            write_unless_pinned(writer, draft, pinned.path, text, learned)
        else:
            merges.merge(writer, paths, title=title, body=summary.body)
            set_header(draft, paths[0], _basis(note))
            learned.updated = paths
    return learned.saved_as(draft.outcome)


def prose_catch_up(memory: Memory, since: float | None = None) -> str:
    project = consent.current_project(memory)
    llm_client = LlmClient(memory, [project])
    if project and not llm_client.covers(""):  # Global pages are not allowed.
        memory = memory.acting(projects=frozenset([project]), project=project)
    elif not project and not memory.caller.is_local:
        raise Invalid("A catch-up is for one project. Name it.")
    notes = catch_up(memory, since).replace(f"<{TAG}>", "").replace(f"</{TAG}>", "")
    data = {"notes": notes}
    return llm_client.ask(
        "catch-up", _CATCH_UP, data, Prose, check=lambda a: _check_founded(a, notes)
    ).text


def _check_founded(answer: Prose, source: str) -> None:
    if grounding.share(answer.text, source) < _MIN_FOUNDED:
        raise BadAnswer("had little to do with what it was given")


def _basis(note: str) -> dict[str, str]:
    return {"basis": "derived", "basis_note": note}


def _with_known_links(text: str, source: str) -> str:
    """Escape all links and HTML in a model's text, except the links that the pages had."""
    known = {link.target for link in body_links(source)}
    parts = []
    start = 0
    for link in _LINK.finditer(text):
        targets = {found.target for found in body_links(link[0])}
        is_known = link[0] in source or (link[0].startswith("[[") and targets and targets <= known)
        if is_known:
            parts += [inert(text[start : link.start()]), link[0]]
            start = link.end()
    return "".join([*parts, inert(text[start:])]) + "\n"
