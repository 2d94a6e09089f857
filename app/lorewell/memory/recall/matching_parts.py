"""Cuts a long page down to the turns or the sections that match some words."""

import math
import re
from collections.abc import Sequence

from lorewell.memory.recall.threads import may_overrule
from lorewell.memory.sessions.page_turns import Turn, turns_of
from lorewell.memory.text.agent_text import one_line
from lorewell.memory.text.excerpts import best_sentences
from lorewell_indexer.search.analysis import tokens
from lorewell_indexer.search.stopwords import STOP_WORDS

_SECTION_START = re.compile(r"^```.*?^```|^(?=#{1,6} )", re.MULTILINE | re.DOTALL)
_NEAR_THE_BEST = 0.6
_WORDS_CHARS = 300
_MATCH_CHARS = 500


def matching_parts(body: str, query: str) -> list[str]:
    """Return the turns or sections that match a query, in page order.

    A turn comes with the user's reply to it.
    """
    turns = turns_of(body)
    if not turns:
        sections = _sections(body)
        return [sections[at].strip() for at in sorted(_best(sections, query))]
    chosen = sorted(_best([turn.text for turn in turns], query))
    parts = []
    for at in chosen:
        reply = "".join(turn.said("prompt") for turn in turns[at + 1 : at + 2])
        is_owed = reply and at + 1 not in chosen
        parts.append(f"## {turns[at].clock} {turns[at].text.strip()}")
        parts[-1] += f"\n\nThe user replied:\n\n> {one_line(reply, 2000)}" if is_owed else ""
    return parts


def matched_turn(body: str, query: str, passage: str) -> str:
    """A few lines of the turn where a search matched. Nothing for a page without turns."""
    if not (turns := turns_of(body)):
        return ""
    near = passage.strip()[-80:]
    places = _best([turn.text for turn in turns], query)
    places = places or [at for at, turn in enumerate(turns) if near and near in turn.text]
    if not places:
        return ""
    turn = turns[places[0]]
    lines = _turn_lines(turn, _wanted(query), passage)
    for following in turns[places[0] + 1 : places[0] + 2]:
        if lines and may_overrule(following, lines[-1]):
            lines.append(f"User, next: {one_line(following.request, _WORDS_CHARS)}")
    return "\n".join(lines)


def _turn_lines(turn: Turn, wanted: set[str], passage: str) -> list[str]:
    def worth(text: str) -> float:
        return len(wanted.intersection(tokens(text)))

    lines = []
    best = max(turn.remarks, key=lambda remark: worth(remark.text), default=None)
    for remark in turn.remarks:
        matched = best_sentences(remark.text, worth, _MATCH_CHARS) if remark is best else ""
        if remark.is_users or remark.kind in ("question", "rejected"):
            is_brief = len(remark.text) <= _WORDS_CHARS
            matched = one_line(remark.text, _WORDS_CHARS) if is_brief or not matched else matched
        elif remark.kind == "answer" and best and best.is_users:
            matched = best_sentences(remark.text, lambda text: 1 + worth(text), _WORDS_CHARS)
        lines += [f"{'User' if remark.is_users else 'Agent'}: {matched}"] if matched else []
    if worth(passage) > worth("\n".join(lines)) or not worth("\n".join(lines)):
        lines.append(one_line(passage.replace("\n> ", "\n").removeprefix("> "), _MATCH_CHARS))
    return list(filter(None, lines))


def _wanted(query: str) -> set[str]:
    words = [word for word in query.split() if word.lower() not in STOP_WORDS]
    return set(tokens(" ".join(words) or query))


def _best(parts: Sequence[str], query: str) -> list[int]:
    """Return the indexes of the parts that best match a query, best first.

    Rare words count most.
    """
    held = [_wanted(query).intersection(tokens(part)) for part in parts]
    holders = {word: sum(word in own for own in held) for word in set().union(*held)}
    scores = [sum(math.log(1 + len(parts) / holders[word]) for word in own) for own in held]
    order = sorted(range(len(parts)), key=lambda at: -scores[at])
    return [at for at in order if 0 < scores[at] >= _NEAR_THE_BEST * scores[order[0]]]


def _sections(body: str) -> list[str]:
    """Split a body at its headings or, if it has none, into paragraphs."""
    starts = [found.start() for found in _SECTION_START.finditer(body) if not found[0]]
    if not any(starts):
        return body.split("\n\n")
    return [body[start:end] for start, end in zip([0, *starts], [*starts, len(body)], strict=True)]
