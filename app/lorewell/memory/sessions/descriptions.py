"""A session's title and description, drawn from its turns in whole sentences."""

import re
from collections.abc import Sequence

from lorewell.memory.sessions.markup import some, unlinked
from lorewell.memory.sessions.page_turns import Turn
from lorewell.memory.sessions.prompts import topic_words, topics
from lorewell.memory.sessions.subjects import Subject, subjects_of
from lorewell.memory.text.agent_text import one_line
from lorewell.memory.text.excerpts import best_sentences, joined, sentences
from lorewell.memory.text.reasons import is_ruling

_TITLE_CHARS = 100
_PART_CHARS = 220
_CLAUSE_END = re.compile(r"[,;:] | [-—] ")
_TELLING_WORDS = 3
_COMPARED_LETTERS = 100


def title(turns: Sequence[Turn]) -> str:
    """Make a session's title from its main request or, if that has no topic, its first commit."""
    if not turns:
        return ""
    subject = main_subject(turns)
    request = request_of(subject)
    commits = [commit for turn in subject.turns for commit in turn.commits]
    if commits and not topic_words(request):
        request = commit_subject(commits[0])
    return unlinked(_clauses(request or subject.opening.said("prompt"), _TITLE_CHARS))


def description(turns: Sequence[Turn]) -> str:
    """Describe a session by its request, the reason, the user's last correction and outcome."""
    if not turns:
        return ""
    subject = main_subject(turns)
    request = request_of(subject)
    parts = [one_line(request, _PART_CHARS) if topic_words(request) or not subject.changed else ""]
    reason = subject.best_reason()
    if reason and not (reason.remark.is_users or subject.rulings_after(reason)):
        parts.append(one_line(reason.text, 2 * _PART_CHARS))
    parts += _last_correction(subject)
    parts += _outcome(subject, has_reason=len(parts) > 1)
    return unlinked(joined(dict.fromkeys(parts)))


def outcome(turns: Sequence[Turn]) -> str:
    """What came of the last subject that led to anything."""
    told = (_outcome(subject, has_reason=False) for subject in reversed(subjects_of(turns)))
    return next(filter(None, map(joined, told)), "")


def is_drawn_from(text: str, turns: Sequence[Turn]) -> bool:
    """Whether a title or a description opens with the session's words, so nobody rewrote it."""
    opening = _letters(text.partition("…")[0].partition(" Changed ")[0])[:_COMPARED_LETTERS]
    return any(opening in _letters(turn.text) for turn in turns)


def main_subject(turns: Sequence[Turn]) -> Subject:
    """Return the first subject that has a request of its own and led to something."""

    def weight(subject: Subject) -> tuple[bool, bool]:
        return bool(topic_words(subject.opening.request)), bool(subject.changed or subject.reasons)

    return max(subjects_of(turns), key=weight)


def request_of(subject: Subject) -> str:
    """The first sentence of its request that says what it is about."""
    request = subject.opening.request
    return max(
        sentences(request),
        key=lambda sentence: min(_TELLING_WORDS, len(topic_words(sentence))),
        default=request,
    )


def commit_subject(commit: str) -> str:
    """A turn's commit without its id."""
    first, _, rest = commit.partition(" ")
    return rest if len(first) >= 7 and not first.strip("0123456789abcdef") else commit


def _last_correction(subject: Subject) -> list[str]:
    for ruling in reversed(subject.rulings):
        said = best_sentences(ruling.text, is_ruling, _PART_CHARS)
        said = said or (one_line(ruling.text, _PART_CHARS) if ruling.kind == "refusal" else "")
        if said and ruling not in subject.opening.remarks[:1]:
            return [f"The user then said: “{said}”"]
    return []


def is_commit(listed: str, commit: str, subject: str) -> bool:
    """Whether a turn's commit is this one: by its id or, as a rebase changes that, its subject."""
    own = commit_subject(listed)
    name = listed.removesuffix(own).strip()
    return bool(name and commit.startswith(name)) or subject.partition(" (#")[0] == own


def _clauses(sentence: str, most: int) -> str:
    """Shorten a long sentence, at the end of a clause if one ends late enough."""
    whole = one_line(sentence, 4 * most)
    ends = [found.start() for found in _CLAUSE_END.finditer(whole, most * 2 // 5, most + 2)]
    return f"{whole[: ends[-1]]} …" if ends and len(whole) > most else one_line(whole, most)


def _letters(text: str) -> str:
    return "".join(filter(str.isalnum, text))


def _outcome(subject: Subject, has_reason: bool) -> list[str]:
    commits = [commit for turn in subject.turns for commit in turn.commits]
    parts = [f"Committed “{commit_subject(commit)}”" for commit in commits[-1:]]
    if not parts and not has_reason:
        wanted = topics(subject.opening.request)
        answers = (turn.said("answer") for turn in reversed(subject.turns))
        prose = (text for text in answers if not text.startswith("{"))  # Some answer in JSON.
        answer = next((text for text in prose if len(topic_words(text)) > 1), "")

        def worth(sentence: str) -> float:
            words = topics(sentence)
            return (len(words) > 1 and not sentence.endswith(":")) * (1 + len(words & wanted))

        parts.append(best_sentences(answer, worth, _PART_CHARS))
    changed = [path for path in subject.changed if not path.startswith("/")]
    return parts + ([f"Changed {some(changed, 3)}"] if changed else [])
