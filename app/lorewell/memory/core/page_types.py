"""The types of page, and the folder that each is filed in."""

from functools import lru_cache

from lorewell_indexer.wiki.paths import slug

TYPES = (
    *("preference", "feedback", "fact", "reference", "decision", "rule", "gotcha", "procedure"),
    *("pattern", "learning", "discovery", "blocker", "issue", "abandoned", "session", "note"),
)
_PLURALS = {"feedback": "feedback", "abandoned": "abandoned", "discovery": "discoveries"}


@lru_cache(maxsize=256)
def type_folder(page_type: str) -> str:
    name = slug(page_type or "note")
    return _PLURALS.get(name) or (name if name.endswith("s") else f"{name}s")
