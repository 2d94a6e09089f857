"""Adds a page from one sentence."""

import re

from lorewell.memory.core.authorship import APPROVED
from lorewell.memory.core.memory import Memory
from lorewell.memory.learning import instructions
from lorewell.memory.pages import additions
from lorewell.memory.pages.placement import ScopeChoice
from lorewell.memory.pages.updates import Receipt
from lorewell.memory.text.agent_text import one_line
from lorewell_indexer.errors import Invalid

_TITLE_CHARS = 100
_FIRST_SENTENCE = re.compile(r".+?(?=[.!]\s+[A-Z]|[.!]?\s*$)", re.MULTILINE)


def remember(memory: Memory, text: str, scope: ScopeChoice = "", project: str = "") -> Receipt:
    """Add a page titled with the text's first sentence: a rule if it instructs, or else a fact."""
    text = re.sub(r"(?i)^that\s+", "", text.strip())
    # Redacted before it is cut, as half of a secret would not be recognised.
    if not (sentence := _FIRST_SENTENCE.match(memory.redact(text[: 100 * _TITLE_CHARS]))):
        raise Invalid("There is nothing to remember. Give a sentence.")
    is_rule = instructions.is_directive(text) or instructions.explicit_instructions(text)
    fields = {"type": "rule" if is_rule else "fact"}
    if memory.caller.kind == "person":  # Whichever it is, it is theirs.
        fields |= {"basis": "human"} | ({} if is_rule else {APPROVED: "true"})
    title = one_line(sentence[0], _TITLE_CHARS)
    return additions.add(memory, title, text, fields=fields, scope=scope, project=project)
