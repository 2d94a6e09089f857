"""Divides a session's turns by subject, and finds what each subject has to teach."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

from lorewell.memory.sessions.page_turns import Remark, Turn
from lorewell.memory.sessions.prompts import is_prose, topic_words, topics
from lorewell.memory.text import reasons
from lorewell.memory.text.excerpts import joined, sentences

_OWN_REQUEST_WORDS = 3
# The share of a request's words that the turn before it holds, if their subject is the same.
_AFTER_WORK = 0.7
_IN_DISCUSSION = 0.3
_QUESTION_CHARS = 200
_TYPED_CHARS = 1000  # A longer prompt is mostly a pasted log or review.
_BRIEF_CHARS = 200
_LEAST_CHARS = 50
_CLAUSE_END = re.compile(r"[.,;:!，。！]| [-—] ")
_CONTEXT = re.compile(
    r"^#+ *(?:Context|Problem|Why|Background|Motivation|Root cause)\b.*\n((?:(?!#).*\n?)+)",
    re.MULTILINE | re.IGNORECASE,
)
# A commit's body and a plan's context are written to give the reason, whatever their wording.
_WRITTEN_AS_REASON = reasons.CAUSE + 1
_OPENING_SENTENCES = 2
_LEAST_WORTH = 2.5


@dataclass(frozen=True)
class Reason:
    text: str
    weight: int
    turn: Turn
    remark: Remark


@dataclass(frozen=True)
class Subject:
    """Turns in a row about one thing."""

    turns: Sequence[Turn]

    @cached_property
    def opening(self) -> Turn:
        """The first turn that says what is wanted. A correction never beats its request."""

        def clarity(turn: Turn) -> int:
            is_correction = turn is not self.turns[0] and objects(turn.request)
            return min(1 if is_correction else _OWN_REQUEST_WORDS, len(topic_words(turn.request)))

        return max(self.turns, key=clarity)

    @cached_property
    def changed(self) -> list[str]:
        return list(dict.fromkeys(path for turn in self.turns for path in turn.changed))

    @cached_property
    def reasons(self) -> list[Reason]:
        return [
            Reason(text, weight, turn, remark)
            for turn in self.turns
            for remark in turn.remarks
            for weight, text in reasons_in(remark)
        ]

    @cached_property
    def rulings(self) -> list[Remark]:
        """The user's answers, objections and corrections, in order."""
        found = []
        before = None
        for turn in self.turns:
            found += [remark for remark in turn.remarks if _is_ruling(remark, before)]
            before = turn
        return found

    @property
    def decisions(self) -> list[Remark]:
        """Where the user ruled on something, laid it down, or approved a plan."""
        plans = [r for turn in self.turns for r in turn.remarks if r.kind == "plan" and r.text]
        return plans + self.rulings + (self.opening.remarks[:1] if self._is_laid_down else [])

    @property
    def decides(self) -> bool:
        return bool(self.decisions)

    @property
    def _is_laid_down(self) -> bool:
        request = self.opening.request
        return len(request) <= _TYPED_CHARS and is_prose(request) and objects(request)

    @property
    def teaches(self) -> bool:
        """Whether it holds a decision or a reason."""
        return self.decides or self.best_reason() is not None

    def best_reason(
        self, wanted: frozenset[str] = frozenset(), turn: Turn | None = None
    ) -> Reason | None:
        """Return the strongest reason that concerns the `wanted` words or a turn's request."""
        turn = turn or self.opening
        wanted |= topics(turn.request)

        def worth(reason: Reason) -> float:
            shared = min(len(wanted & topics(reason.text)), 4)
            is_main_point = reason.turn is turn and len(reason.remark.text) <= 2 * _BRIEF_CHARS
            return reason.weight + shared / 2 + (reason.turn is turn) + is_main_point / 2

        # One that shares no word, and is not of that turn, is the reason for something else.
        fitting = [r for r in self.reasons if worth(r) > r.weight and worth(r) >= _LEAST_WORTH]
        return max(reversed(fitting), key=worth, default=None)

    def rulings_after(self, reason: Reason) -> list[Remark]:
        """What the user said later, which may have overruled it."""
        remarks = [remark for turn in self.turns for remark in turn.remarks]
        at = next(at for at, remark in enumerate(remarks) if remark is reason.remark)
        return [remark for remark in remarks[at + 1 :] if remark in self.rulings]


def subjects_of(turns: Sequence[Turn]) -> list[Subject]:
    """Group turns into subjects.

    A subject ends once work on it is done, and a request follows that stands by itself.
    """
    groups: list[list[Turn]] = []
    for turn in turns:
        if not groups or _starts_anew(turn, groups[-1]):
            groups.append([])
        groups[-1].append(turn)
    return [Subject(group) for group in groups]


def teaches(turns: Sequence[Turn]) -> bool:
    return any(subject.teaches for subject in subjects_of(turns))


def leans(prompt: str, answer: str) -> bool:
    """Whether a prompt needs the answer before it to be understood: "Down.", "No, keep both."."""
    if not answer:
        return False
    opening, *rest = _CLAUSE_END.split(prompt.strip(), maxsplit=1)
    is_interjection = bool(rest) and len(opening.split()) <= 2
    is_brief = len(topic_words(prompt)) < _OWN_REQUEST_WORDS
    return is_interjection or is_brief or answer.rstrip(" *\n").endswith(("?", "？"))


def objects(prompt: str) -> bool:
    """Whether a prompt opens by objecting, or by laying something down."""
    opening = sentences(prompt)[:_OPENING_SENTENCES]
    # In a long prompt, a later "no" is mostly a detail of the task, or pasted.
    return any(map(reasons.is_ruling, opening if len(prompt) <= _BRIEF_CHARS else opening[:1]))


def _starts_anew(turn: Turn, earlier: list[Turn]) -> bool:
    own = topics(turn.request)
    last = earlier[-1]
    changed = {path for before in earlier for path in before.changed}
    is_leaning = leans(turn.request, last.said("answer"))
    is_same_work = 2 * len(changed.intersection(turn.changed)) > len({*turn.changed})
    if is_same_work or (is_leaning and objects(turn.request)):
        return False
    if len(own) < 2:  # Such as "8", picked from a list of things to do.
        return bool(turn.changed) and any(before.commits for before in earlier)
    if changed or any(before.commits for before in earlier):
        # An answer touches on much, so only what was asked counts once the work is done.
        asked = frozenset().union(*(topics(before.request) for before in earlier))
        return len(own & asked) < 2 and len(own & last.topics) < _AFTER_WORK * len(own)
    is_request = turn.has_work and not is_leaning
    return is_request and len(own & last.topics) < _IN_DISCUSSION * len(own)


def _is_ruling(remark: Remark, before: Turn | None) -> bool:
    if remark.kind != "prompt" or before is None:
        return remark.kind in ("reply", "refusal")
    if not is_prose(remark.text):
        return False
    stated = [sentence for sentence in sentences(remark.text) if not sentence.endswith("?")]
    has_substance = len(topics(" ".join(stated))) >= _OWN_REQUEST_WORDS
    is_answer = bool(stated) and "?" in before.said("answer")[-_QUESTION_CHARS:]
    if not before.has_work:  # In a discussion, whatever the user states counts.
        return (has_substance and bool(before.said("answer"))) or is_answer or objects(remark.text)
    is_typed = len(remark.text) <= _TYPED_CHARS
    return is_typed and (objects(remark.text) or (is_answer and has_substance))


def reasons_in(remark: Remark) -> list[tuple[int, str]]:
    """Return the reasons that a remark states, each with its weight."""
    if remark.kind in ("question", "rejected"):
        return []
    stated = reasons.stated_reasons(sentences(remark.text))
    if remark.kind in ("report", "summary"):  # A long text has a "so" somewhere.
        return [pair for pair in stated if pair[0] == reasons.CAUSE]
    context = _CONTEXT.search(remark.text) if remark.kind == "plan" else None
    written = (remark.text if remark.kind == "commit" else context[1] if context else "").strip()
    opening = joined(sentences(written.split("\n\n")[0])[:_OPENING_SENTENCES])
    # A list says what was done, and not why.
    is_list = written.startswith(("- ", "* ")) or opening.endswith(":")
    is_written = len(opening) >= _LEAST_CHARS and not is_list
    return [(_WRITTEN_AS_REASON, opening), *stated] if is_written else stated
