"""Finds, in a prompt, the instructions and requests that the user typed rather than pasted."""

import re

from lorewell.memory.learning import phrases
from lorewell.memory.sessions.prompts import is_plan, topic_words
from lorewell_indexer.search.analysis import stems

_TYPED_CHARS = 600  # Past this, only the first and last paragraphs are taken for typed.
_REQUEST_CHARS = 200  # A longer prompt that recurs is mostly a script's, or another agent's.
_MAX_QUOTE_CHARS = 300
_MAX_INSTRUCTIONS = 3
_MAX_REQUEST_WORDS = 3
_QUOTATION = re.compile(r"""```.*?(?:```|\Z)|\"\"\".*?\"\"\"|["“][^"“”]{25,}["”]""", re.DOTALL)
# A quotation, a heading, a table, code, a shell's prompt, a diff or a log.
_PASTED_LINE = re.compile(r"\s{4}|\t|\s*(?:[>#|$❯%+@\[{<]|//|\d\S*[:/]\d|\S+:\d+)")
_SENTENCE_END = re.compile(r"(?<=[.!?])\s+|\n")
_CLAUSE_END = re.compile(r"[,;:!?\n]|\.(?:\s|$|\.)| (?:and|then|but|so) ")
_POINTER = re.compile(r"\b(?:it|this|that|these|those|them)\b")
_EXTENSION = re.compile(r"\.[a-z]{1,4}\b")


def typed_text(prompt: str) -> str:
    """What is left without quotations, code, logs and the middle of a long text."""
    if is_plan(prompt):
        return ""
    paragraphs = re.split(r"\n\s*\n", _QUOTATION.sub("…", prompt.replace("’", "'")).strip())
    # What follows "here is the review:" is the review.
    pasted = next((at for at, text in enumerate(paragraphs[:-1]) if _introduces(text)), None)
    paragraphs = paragraphs if pasted is None else paragraphs[: pasted + 1]
    if sum(map(len, paragraphs)) > _TYPED_CHARS:
        ends = dict.fromkeys((paragraphs[0], paragraphs[-1]))
        paragraphs = [text for text in ends if len(text) <= _TYPED_CHARS and text.count("\n") < 3]
    lines: list[str] = []
    for line in "\n".join(paragraphs).splitlines():
        if not _PASTED_LINE.match(line):
            lines.append(line)
        if _introduces(line):
            break
    return "\n".join(lines)


def explicit_instructions(prompt: str) -> list[str]:
    """The sentences that say outright that they are meant to last, word for word."""
    sentences = _sentences(prompt)
    is_short = len(prompt) <= _TYPED_CHARS
    found: list[str] = []
    for at, sentence in enumerate(sentences):
        said = _without_lead_in(sentence)
        is_lasting = phrases.pattern("lasting").search(said)
        if sentence.endswith("?") or not (
            is_lasting or (is_short and phrases.pattern("absolute").search(said))
        ):
            continue
        if topic_words(phrases.pattern("lasting").sub("", said)) or len(said.split()) > 5:
            found.append(sentence)
        elif sentence.endswith(":") or not at:  # "Remember this:" points forward.
            found += sentences[at + 1 : at + 2]
        else:  # "Remember that." points back.
            found.append(sentences[at - 1])
    fitting = (text for text in dict.fromkeys(found) if len(text) <= _MAX_QUOTE_CHARS)
    return [text for text in fitting if not text.endswith(":")][:_MAX_INSTRUCTIONS]


def has_cue(prompt: str) -> bool:
    """Whether the prompt may well state something that lasts."""
    cues = phrases.pattern("cues"), phrases.pattern("lasting")
    return any(cue.search(sentence) for sentence in _sentences(prompt) for cue in cues)


def directions(prompt: str) -> list[str]:
    """The sentences that say how to work, for this session at least: "don't touch the tests"."""
    typed = [s for s in _sentences(prompt) if phrases.pattern("directions").search(s)]
    return list(dict.fromkeys(explicit_instructions(prompt) + typed))


def is_imperative(text: str) -> bool:
    return _verb(_without_lead_in(text)) in phrases.words("verbs")


def requests_in(prompt: str) -> dict[str, str]:
    """Each short request, such as "update the changelog", under a key that its rewordings share."""
    found = {}
    for clause in _CLAUSE_END.split(typed_text(prompt) if len(prompt) <= _REQUEST_CHARS else ""):
        request = _without_lead_in(clause)
        verb, topic = _verb(request), topic_words(_EXTENSION.sub("", request.lower()))
        # "Put it in a memo" means nothing outside its session.
        if verb not in phrases.words("verbs") or _POINTER.search(request):
            continue
        if {*topic} - {verb} and len(topic) <= _MAX_REQUEST_WORDS:
            negation = ["not"] if verb in ("dont", "stop") or " not " in request else []
            found[" ".join(sorted({*stems(topic), *negation}))] = request
    return found


def _verb(request: str) -> str:
    return re.sub("['’]", "", request.lower()).partition(" ")[0]


def _sentences(prompt: str) -> list[str]:
    return [text.strip(" -*") for text in _SENTENCE_END.split(typed_text(prompt)) if text.strip()]


def _introduces(text: str) -> bool:
    return text.rstrip().endswith(":") and not phrases.pattern("lasting").search(text.strip())


def _without_lead_in(text: str) -> str:
    words = text.split()
    while words and re.sub(r"\W", "", words[0].lower()) in phrases.words("lead_ins"):
        words.pop(0)
    return " ".join(words)
