"""Shortens prose by whole sentences."""

import re
from collections.abc import Callable, Iterable

from lorewell.memory.text.agent_text import one_line, shortened

GAP = " […] "
_FENCED = re.compile(r"^[ \t]*```.*?(?:^[ \t]*```[ \t]*$|\Z)", re.DOTALL | re.MULTILINE)
_NOT_PROSE = re.compile(r"^[ \t]*(?:#+ .*|\|.*|[-=*_]{3,})$", re.MULTILINE)
_DECORATION = re.compile(r"\*\*|^[ \t]*(?:[-*+>]|\d{1,2}[.)]) +", re.MULTILINE)
_LINK = re.compile(r"\[([^\]\n]{1,200})\]\([^)\s]{1,500}\)")
# A line that was wrapped goes on in lower case, or after a long line that ends no sentence.
_WRAPPED = re.compile(r"(?<=\S)\n *(?=[a-z(])|(?<=.{50}[\w,`])\n *(?=[\w`\"])(?!\d+[.)] )")
_SENTENCE_END = re.compile(
    r"(?<=[.!?])(?<!\b[A-Za-z]\.[a-z]\.)(?<!\b(?:vs|re|cf|eg|ie)\.)(?<!\b(?:incl|excl)\.)"
    r"(?!(?<=\betc\.) [a-z])\s+|(?<=[。！？])\s*|\s*\n\s*| ?\[…\] ?"
)
_BREAK = re.compile(r"(?<=[.!?。])\s|\n")


def sentences(text: str) -> list[str]:
    """Split prose into one-line sentences, without code blocks, headings, tables or emphasis."""
    prose = _WRAPPED.sub(" ", _NOT_PROSE.sub("", _FENCED.sub("", text)))
    prose = _DECORATION.sub("", _LINK.sub(r"\1", prose))
    return [" ".join(part.split()) for part in _SENTENCE_END.split(prose) if part.strip()]


def joined(parts: Iterable[str]) -> str:
    """Join sentences, adding a full stop to any that lacks one, as a list item does."""
    return " ".join(part if part[-1] in ".!?:…”。" else f"{part}." for part in parts if part)


def best_sentences(text: str, worth: Callable[[str], float], most: int) -> str:
    """The highest-scoring sentences that fit, in their order. Those that score 0 are left out."""
    found = sentences(text)
    worths = list(map(worth, found))
    chosen: dict[int, str] = {}
    for at in sorted(range(len(found)), key=lambda at: -worths[at]):
        room = most - sum(len(sentence) + 1 for sentence in chosen.values())
        if worths[at] > 0 and (len(found[at]) <= room or not chosen):
            chosen[at] = shortened(found[at], room)
    gaps = {at: " " if at - 1 in chosen else GAP for at in sorted(chosen)[1:]}
    return "".join(gaps.get(at, "") + joined([chosen[at]]) for at in sorted(chosen))


def excerpt(text: str, worth: Callable[[str], float], most: int) -> str:
    """A short text whole, on one line, and a longer one by its best sentences."""
    if len(text) <= most:
        return " ".join(text.replace("**", "").split())
    return best_sentences(text, worth, most) or one_line(text, most)


def both_ends(text: str, most: int) -> str:
    """Shorten text to its start and its end, where conclusions are. It prefers sentence breaks."""
    if len(text) <= most:
        return text
    half = (most - len(GAP)) // 2
    ends = [found.start() for found in _BREAK.finditer(text, half // 2, half)]
    head = text[: ends[-1]] if ends else shortened(text, half, "")
    start = _BREAK.search(text, len(text) - half, len(text) - half // 2)
    tail = text[start.end() :] if start else shortened(text[::-1], half, "")[::-1]
    return head.rstrip() + GAP + tail.lstrip()


def gist(text: str, most: int) -> str:
    """As `both_ends`, on one line."""
    return both_ends(" ".join(text.split()), most)
