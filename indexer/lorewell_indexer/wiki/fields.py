"""Header values, read the way their author meant them."""

import json
import math
import re
from datetime import datetime

from lorewell_indexer.errors import Invalid
from lorewell_indexer.wiki.dates import parse_time

Value = str | list[str]

LINK_KEYS = ("supersedes", "superseded_by", "contradicts", "derived_from", "related")
LIST_KEYS = frozenset(
    ("tags", "aliases", "entities", "files", "refs", "remotes", "folders", "commands", *LINK_KEYS)
)
TRUE_WORDS = frozenset(("true", "yes", "on", "y", "1"))
FALSE_WORDS = frozenset(("false", "no", "off", "n", "0", ""))
# A comma inside a wikilink or a glob's braces does not end the item.
_ITEM = re.compile(r"(?:\[\[[^\[\]]*\]\]|\{[^{}]*\}|[^,\n])+")
_BRACKETED = re.compile(r"\[([^\[\]]*)\]")
_QUOTED = r"""\s*+(?:"([^"]*+)"|'([^']*+)')\s*+"""
_QUOTED_LIST = re.compile(rf"\[(?>(?:{_QUOTED},?)+)\s*+\]")


def split_items(text: str) -> list[str]:
    return [item for found in _ITEM.findall(text) if (item := found.strip())]


def quoted_items(text: str) -> list[str] | None:
    """The items of `["a", "b"]`, a list written out as in JSON or Python. None for other text."""
    try:
        items = json.loads(text) if text.lstrip().startswith("[") else None
    except (ValueError, RecursionError):
        if _QUOTED_LIST.fullmatch(text.strip()):
            return [double or single for double, single in re.findall(_QUOTED, text)]
        return None
    return items if items is not None and all(isinstance(item, str) for item in items) else None


def given_items(text: str) -> list[str]:
    """The items of a list that was given as one text: `a, b`, `[a, b]` or `["a", "b"]`."""
    if (quoted := quoted_items(text)) is not None:
        return quoted
    bracketed = _BRACKETED.fullmatch(text.strip())
    return [item.strip("\"'") for item in split_items(bracketed[1] if bracketed else text)]


class Fields(dict[str, Value]):
    """A header by lower-case key. Every scalar is the text that was written."""

    def text(self, key: str) -> str:
        value = self.get(key, "")
        return (value if isinstance(value, str) else ", ".join(value)).strip()

    def word(self, key: str) -> str:
        """The value in lower case, for a key whose values come from a fixed vocabulary."""
        return self.text(key).lower()

    def each(self, key: str) -> list[str]:
        """A list, whether it was written as one or as `a, b`."""
        value = self.get(key, "")
        if isinstance(value, str):
            return split_items(value)
        return [item.strip() for item in value if item.strip()]

    def flag(self, key: str) -> bool:
        return self.word(key) in TRUE_WORDS

    def number(self, key: str, default: float) -> float:
        try:
            number = float(self.text(key).replace(",", "."))
        except ValueError:
            return default
        return number if math.isfinite(number) else default

    def time(self, key: str, *, end_of_day: bool = False) -> datetime | None:
        """The value as a time. None if it is absent or unreadable; `lint` names unreadable ones."""
        try:
            return parse_time(text, end_of_day=end_of_day) if (text := self.text(key)) else None
        except Invalid:
            return None

    @property
    def tags(self) -> list[str]:
        if "tags" not in self and "tag" not in self:
            return []
        items = self.each("tags") or self.each("tag")
        tags = (tag.strip() for item in items for tag in re.split(r"[,;]|(?:^|\s)#", item))
        return list(dict.fromkeys(tag for tag in tags if tag))

    @property
    def aliases(self) -> list[str]:
        return self.each("aliases") or self.each("alias")
