"""Finds, in a prompt, what the user meant to last, and what they asked for or took back."""

import re

from lorewell.memory.learning import phrases
from lorewell.memory.learning.typed_text import surely_typed, typed_sentences, typed_text
from lorewell.memory.sessions.prompts import topic_words
from lorewell_indexer.search.analysis import stems

_REQUEST_CHARS = 200  # A longer prompt that recurs is mostly a script's, or another agent's.
_MAX_QUOTE_CHARS = 300
_MAX_INSTRUCTIONS = 3
_MAX_REQUEST_WORDS = 3
_STATEMENT_WORDS = 3
_CLAUSE_END = re.compile(r"[,;:!?\n]|\.(?:\s|$|\.)| (?:and|then|but|so) ")
_POINTER = re.compile(r"\b(?:it|this|that|these|those|them)\b")
_EXTENSION = re.compile(r"\.[a-z]{1,4}\b")
_OBLIGATION = re.compile(r"^(?:all|every|each|any|no) .*\b(?:must|should|needs?|go(?:es)?)\b", re.I)


def explicit_instructions(prompt: str) -> list[str]:
    """Return, word for word, a prompt's sentences that are lasting, self-contained instructions.

    A miss costs little, as a reminder has the agent judge the prompt. So any doubt means no.
    """
    said = typed_sentences(surely_typed(prompt))
    found: list[str] = []
    for at, sentence in enumerate(said):
        plain = _without_lead_in(sentence)
        if phrases.pattern("retracting").search(plain):
            found.clear()
        elif phrases.pattern("remembering_that").match(plain):
            beside = said[at + 1 : at + 2] if plain.endswith(":") or not at else [said[at - 1]]
            found += filter(_is_statement, beside)
        elif _is_lasting(plain):
            found.append(sentence)
    return [text for text in dict.fromkeys(found) if _stands_alone(text)][:_MAX_INSTRUCTIONS]


def retraction(prompt: str) -> str:
    """The sentence, if any, that takes back something which was said before."""
    said = typed_sentences(surely_typed(prompt))
    pattern = phrases.pattern("retracting")
    return next((text for text in said if pattern.search(_without_lead_in(text))), "")


def has_cue(prompt: str) -> bool:
    """Whether the prompt may well correct the agent, or state something that lasts."""
    cues = [phrases.pattern(name) for name in ("cues", "lasting", "retracting")]
    return any(cue.search(sentence) for sentence in typed_sentences(prompt) for cue in cues)


def directions(prompt: str) -> list[str]:
    """The sentences that say how to work, for this session at least: "don't touch the tests"."""
    typed = [s for s in typed_sentences(prompt) if phrases.pattern("directions").search(s)]
    return list(dict.fromkeys(explicit_instructions(prompt) + typed))


def is_directive(text: str, manner: str = "manner") -> bool:
    """Whether it tells someone what to do: "we only do patch releases"."""
    opening = phrases.pattern("subject").pattern + phrases.pattern(manner).pattern
    found = re.match(rf"{opening}([\w-]+) \S", _without_lead_in(text), re.IGNORECASE)
    return found is not None and found[1].lower() in phrases.words("verbs")


def requests_in(prompt: str) -> dict[str, str]:
    """Extract short requests, such as "update the changelog", keyed so that rewordings match."""
    found = {}
    for clause in _CLAUSE_END.split(typed_text(prompt) if len(prompt) <= _REQUEST_CHARS else ""):
        request = _without_lead_in(clause, "asking")
        verb = re.sub("['’]", "", request.lower()).partition(" ")[0]
        topic = topic_words(_EXTENSION.sub("", request.lower()))
        # "Put it in a memo" means nothing outside its session.
        if verb not in phrases.words("requests") or _POINTER.search(request):
            continue
        if {*topic} - {verb} and len(topic) <= _MAX_REQUEST_WORDS:
            negation = ["not"] if verb in ("dont", "stop") or " not " in request else []
            found[" ".join(sorted({*stems(topic), *negation}))] = request
    return found


def _is_lasting(sentence: str) -> bool:
    if opening := phrases.pattern("remembering").match(sentence):
        return _is_statement(sentence[opening.end() :])
    sentence = re.sub(r"(?i)^remember to (?=always|never)", "", sentence)
    rest = phrases.pattern("lasting").sub("", sentence).strip(" ,:.!—–-")
    if rest != sentence.strip(" ,:.!—–-"):
        is_order = is_directive(rest) or bool(_OBLIGATION.match(rest))
    else:
        is_order = is_directive(rest, "absolute")
    return is_order and not phrases.pattern("leaning").search(_without_lead_in(rest))


def _is_statement(text: str) -> bool:
    is_whole = len(text.split()) >= _STATEMENT_WORDS or is_directive(text)
    return is_whole and bool(topic_words(text)) and not phrases.pattern("leaning").search(text)


def _stands_alone(sentence: str) -> bool:
    is_whole = not sentence.endswith(("?", ":", "…")) and len(sentence) <= _MAX_QUOTE_CHARS
    return is_whole and not phrases.pattern("passing").search(sentence)


def _without_lead_in(text: str, *more: str) -> str:
    skipped = phrases.words("lead_ins").union(*map(phrases.words, more))
    words = text.split()
    while words and re.sub(r"\W", "", words[0].lower()) in skipped:
        words.pop(0)
    return " ".join(words)
