"""Tells the part of a prompt that the user typed from what they pasted."""

import re

from lorewell.memory.learning import phrases
from lorewell.memory.sessions.prompts import is_plan
from lorewell.memory.text.excerpts import sentences

TYPED_CHARS = 600  # Past this, only the first and last paragraphs are taken for typed.
_QUOTATION = re.compile(r"""```.*?(?:```|\Z)|\"\"\".*?\"\"\"|["“][^"“”]{25,}["”]""", re.DOTALL)
# A quotation, a heading, a table, code, a shell's prompt, a diff or a log.
_PASTED_LINE = re.compile(r"\s{4}|\t|\s*(?:[>#|$❯%+@\[{<]|//|\d\S*[:/]\d|\S+:\d+)")
_POINTS_ON = re.compile(r"\b(?:this|these|following|below|here(?:'s| is| are))\b", re.IGNORECASE)
_PARAGRAPH_END = re.compile(r"\n\s*\n")


def typed_text(prompt: str) -> str:
    """Return a prompt without its quotations, code, logs and the middle of a long text."""
    if is_plan(prompt):
        return ""
    paragraphs = _PARAGRAPH_END.split(_QUOTATION.sub("…", prompt.replace("’", "'")).strip())
    # What follows "here is the review:" is the review.
    pasted = next((at for at, text in enumerate(paragraphs[:-1]) if _introduces(text)), None)
    paragraphs = paragraphs if pasted is None else paragraphs[: pasted + 1]
    if sum(map(len, paragraphs)) > TYPED_CHARS:
        ends = dict.fromkeys((paragraphs[0], paragraphs[-1]))
        paragraphs = [text for text in ends if len(text) <= TYPED_CHARS and text.count("\n") < 3]
    lines: list[str] = []
    for line in "\n".join(paragraphs).splitlines():
        if not _PASTED_LINE.match(line):
            lines.append(line)
        if _introduces(line):
            break
    return "\n".join(lines)


def typed_sentences(prompt: str) -> list[str]:
    return [sentence for line in typed_text(prompt).splitlines() for sentence in sentences(line)]


def surely_typed(prompt: str) -> str:
    """The start of a prompt, up to where pasted text may begin: "Summarise this issue"."""
    first, *others = _PARAGRAPH_END.split(prompt.strip())
    # After a first paragraph of any length, more than a line or two may be anyone's.
    is_brief = len(prompt) <= TYPED_CHARS and sum(text.count("\n") + 1 for text in others) <= 2
    lines: list[str] = []
    for line in (prompt.strip() if is_brief else first).split("\n"):
        lead, colon, _ = line.partition(": ")
        if colon and _POINTS_ON.search(lead) and not _asks_to_keep(lead):
            return "\n".join([*lines, lead])
        lines.append(line)
        if _POINTS_ON.search(line) and not _asks_to_keep(line):
            break
    return "\n".join(lines)


def _introduces(text: str) -> bool:
    return text.rstrip().endswith(":") and not _asks_to_keep(text)


def _asks_to_keep(text: str) -> bool:
    last = f"{''.join(sentences(text)[-1:]).rstrip(':')}:"
    return any(phrases.pattern(name).search(last) for name in ("lasting", "remembering"))
