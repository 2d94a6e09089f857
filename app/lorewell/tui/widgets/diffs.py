"""Draws diffs: side by side where there is room, else one version above the other."""

import re
from collections.abc import Iterator
from difflib import SequenceMatcher
from itertools import zip_longest

from textual.content import Content

from lorewell.memory.text.redaction import printable
from lorewell.tui.text import BAD, BLANK, GOOD, MUTED, hanging, plain, wrapped

_SIDE_BY_SIDE = 90
_CONTEXT = 3
_MAX_COMPARED_LINES = 3000
_MAX_COMPARED_CHARS = 600
_WORDS = re.compile(r"\w+|\W")


def file_diff(
    path: str, before: str | None, after: str | None, width: int, moved_from: str = ""
) -> Iterator[Content]:
    """Show how a file changed. None stands for no file."""
    fate = "new" if before is None else "deleted" if after is None else ""
    fate = f"moved from {moved_from}" if moved_from else fate
    yield from wrapped(plain(path, "bold $accent") + "  " + plain(fate, MUTED), width)
    yield from diff(before or "", after or "", width)
    yield BLANK


def diff(
    before: str,
    after: str,
    width: int,
    names: tuple[str, str] = ("Before", "After"),
    side_by_side: int = _SIDE_BY_SIDE,
) -> Iterator[Content]:
    old, new = (printable(text).expandtabs(4).splitlines() for text in (before, after))
    half = (width - 3) // 2 if width >= side_by_side and old and new else 0
    for number, group in enumerate(_groups(old, new)):
        if number:
            yield Content.styled("⋯", MUTED)
        elif half:
            yield from _beside([plain(names[0], "bold")], [plain(names[1], "bold")], half)
        for kind, i1, i2, j1, j2 in group:
            if kind == "equal":
                for line in old[i1:i2]:
                    same = _marked(" ", Content.styled(line, MUTED), half or width)
                    yield from _beside(same, same, half) if half else same
                continue
            pairs = [_pair(*pair, half or width) for pair in zip_longest(old[i1:i2], new[j1:j2])]
            if half:
                yield from (line for pair in pairs for line in _beside(*pair, half))
            else:
                yield from (line for side in (0, 1) for pair in pairs for line in pair[side])


def _groups(old: list[str], new: list[str]) -> Iterator[list[tuple[str, int, int, int, int]]]:
    """The runs of changed lines. Comparing can be quadratic, so a long one is shown whole."""
    shortest = min(len(old), len(new))
    head = next((n for n in range(shortest) if old[n] != new[n]), shortest)
    tail = next((n for n in range(shortest - head) if old[~n] != new[~n]), shortest - head)
    head = max(0, head - _CONTEXT)
    tail = max(0, tail - _CONTEXT)
    left = old[head : len(old) - tail]
    right = new[head : len(new) - tail]
    if min(len(left), len(right)) > _MAX_COMPARED_LINES:
        yield [("replace", head, head + len(left), head, head + len(right))]
        return
    for group in SequenceMatcher(None, left, right).get_grouped_opcodes(_CONTEXT):
        yield [(kind, a + head, b + head, c + head, d + head) for kind, a, b, c, d in group]


def _pair(old: str | None, new: str | None, width: int) -> tuple[list[Content], list[Content]]:
    gone = Content.styled(old or "", BAD)
    come = Content.styled(new or "", GOOD)
    if old and new and len(old) + len(new) < 2 * _MAX_COMPARED_CHARS:
        left = _WORDS.findall(old)
        right = _WORDS.findall(new)
        matcher = SequenceMatcher(None, left, right)
        for kind, i1, i2, j1, j2 in matcher.get_opcodes() if matcher.ratio() > 0.5 else ():
            if kind != "equal":
                gone = gone.stylize("bold on $error 20%", *_span(left, i1, i2))
                come = come.stylize("bold on $success 20%", *_span(right, j1, j2))
    return (
        [] if old is None else _marked("-", gone, width, BAD),
        [] if new is None else _marked("+", come, width, GOOD),
    )


def _span(words: list[str], start: int, end: int) -> tuple[int, int]:
    return sum(map(len, words[:start])), sum(map(len, words[:end]))


def _marked(sign: str, line: Content, width: int, style: str = "") -> list[Content]:
    return list(hanging(Content.styled(f"{sign} ", style), wrapped(line, width - 2)))


def _beside(left: list[Content], right: list[Content], half: int) -> Iterator[Content]:
    for one, other in zip_longest(left, right, fillvalue=BLANK):
        yield Content.assemble(one.truncate(half, pad=True), (" │ ", "$panel"), other)
