"""Shortens long text without losing how it ends."""

from lorewell.memory.text.agent_text import shortened

_GAP = " […] "


def both_ends(text: str, most: int) -> str:
    """The start and the end, cut between words. An answer often ends in its conclusion."""
    if len(text) <= most:
        return text
    half = (most - len(_GAP)) // 2
    return shortened(text, half, "") + _GAP + shortened(text[::-1], half, "")[::-1]


def gist(text: str, most: int) -> str:
    """As `both_ends`, on one line."""
    return both_ends(" ".join(text.split()), most)
