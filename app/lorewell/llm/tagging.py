"""Suggests tags for a page."""

import re
from collections import Counter
from collections.abc import Sequence

from pydantic import Field

from lorewell.llm.learning import Learned, write_unless_pinned
from lorewell.llm.llm_client import Answer, LlmClient
from lorewell.llm.messages import TASKS
from lorewell.memory.core.memory import Memory
from lorewell.memory.pages.updates import naming
from lorewell.memory.search import reader, refs
from lorewell.memory.search.queries import list_pages
from lorewell_indexer.wiki import edits
from lorewell_indexer.wiki.fields import Fields
from lorewell_indexer.wiki.paths import fold

_MAX_TAGS = 5
_KNOWN_TAGS = 60
_SAMPLED_PAGES = 500
_PAGE_CHARS = 6000
_TAG = re.compile(r"[^\W\d_][\w/-]{1,39}")


class Tags(Answer):
    tags: list[str] = Field(max_length=20)


def suggest_tags(memory: Memory, ref: str) -> list[str]:
    """Ask the model for tags that the page does not have yet."""
    page = reader.show(memory, ref).page
    llm_client = LlmClient.for_pages(memory, [page.path])
    others = (e for e in list_pages(memory, limit=_SAMPLED_PAGES) if llm_client.covers(e.path))
    in_use = Counter(tag for entry in others for tag in entry.tags).most_common(_KNOWN_TAGS)
    data = {
        "page": llm_client.page(page, page.body, _PAGE_CHARS),
        "tags_in_use": [t for t, _ in in_use],
    }
    given = llm_client.ask("tags", TASKS["tags"], data, Tags, 1000).tags
    tags = dict.fromkeys("-".join(fold(tag).lstrip("#").split()) for tag in given)
    had = set(map(fold, page.tags))
    return [tag for tag in tags if _TAG.fullmatch(tag) and tag not in had][:_MAX_TAGS]


def apply_tags(memory: Memory, ref: str, tags: Sequence[str]) -> Learned:
    path = refs.resolve(memory, ref)
    learned = Learned()
    writer = LlmClient.for_pages(memory, [path]).writer()
    with writer.change(f"Tag {path}") as draft, naming(path):
        page = draft.page(path)
        if new := [tag for tag in tags if tag not in page.tags]:
            had = Fields(tags=page.fields.get("tags") or []).tags
            text = edits.set_fields(page.text, {"tags": [*had, *new]})
            write_unless_pinned(writer, draft, path, text, learned)
    return learned.saved_as(draft.outcome)
