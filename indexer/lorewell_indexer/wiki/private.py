"""Leaves out what stands between `<private>` and `</private>`."""

import re
from collections.abc import Iterator

PRIVATE_MARK = "[REDACTED:private]"
# In the index, a header key of a page that has such sections, and the kind of a link in one.
PRIVATE = "private sections"
_TAG = r"(?i)<[ \t]{0,8}(/?)[ \t]{0,8}private[ \t]{0,8}>"
_CODE = r"(?s:```.*?```)|``[^\n]{1,500}?``|`[^`\n]{1,500}+`"
_TYPE_NAME = r"\b[A-Z]\w*$"


def without_private(text: str) -> str:
    """The text with a mark in place of each private section.

    A section that is never closed runs to the end, and one that was never opened from the start, so
    a piece that was cut from a longer text is safe if it holds either tag."""
    kept = []
    at = 0
    for start, end in _spans(text):
        kept += [text[at:start], PRIVATE_MARK]
        at = end
    return "".join([*kept, text[at:]]) if kept else text


def private_sections(text: str) -> list[str]:
    """The text of each private section, with its tags."""
    return [text[start:end] for start, end in _spans(text)]


def has_private(data: bytes) -> bool:
    return bool(re.search(_TAG.encode(), data) and _spans(data.decode(errors="replace")))


def _spans(text: str) -> list[tuple[int, int]]:
    """The spans of the private sections, except those that only mention the tags."""
    if "<" not in text or not re.search(_TAG, text):
        return []
    said = ((span, re.sub(_TAG, "", text[span[0] : span[1]])) for span in _sections(text))
    return [span for span, words in said if words.strip("`.… \t\r\n")]


def _sections(text: str) -> list[tuple[int, int]]:
    """The spans between the tags, in order. One that opens in code quotes cannot outrun them."""
    sections: list[tuple[int, int]] = []
    depth = start = 0
    bounds = (0, len(text))  # of the code quotes in which the open section began, or of the text
    for tag, around in _tags(text):
        if depth and tag.start() >= bounds[1]:
            sections.append((start, bounds[1]))
            depth = 0
        if depth and around != bounds and _is_quoted_alone(text, tag):
            continue
        if not tag[1]:
            if not depth:
                start = tag.start()
                bounds = around
            depth += 1
        elif depth > 1:
            depth -= 1
        else:
            start = start if depth else around[0]
            depth = 0
            while sections and sections[-1][1] > start:
                sections.pop()
            sections.append((start, tag.end()))
    return [*sections, (start, bounds[1])] if depth else sections


def _tags(text: str) -> Iterator[tuple[re.Match[str], tuple[int, int]]]:
    """Each tag, with the inside of the code quotes around it, or else the whole text."""
    quotes = re.finditer(_CODE, text)
    quote = next(quotes, None)
    inside = _inside(quote) if quote else (0, 0)
    for tag in re.finditer(_TAG, text):
        before = text[max(0, tag.start() - 40) : tag.start()]
        if tag[0] == "<Private>" and re.search(_TYPE_NAME, before.rpartition("\n")[2]):
            continue  # A type, as in `PKey<Private>`.
        while quote and quote.end() <= tag.start():
            quote = next(quotes, None)
            inside = _inside(quote) if quote else inside
        yield tag, inside if quote and quote.start() < tag.start() else (0, len(text))


def _inside(quote: re.Match[str]) -> tuple[int, int]:
    ticks = quote[0][:3].count("`") if quote[0].startswith("``") else 1
    return quote.start() + ticks, quote.end() - ticks


def _is_quoted_alone(text: str, tag: re.Match[str]) -> bool:
    return text.endswith("`", 0, tag.start()) and text.startswith("`", tag.end())
