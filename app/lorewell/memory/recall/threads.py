"""Retells one subject of a session as a thread: the user's words in order, and the reason.

The agent's words never stand without what the user said next, if that may have overruled them.
"""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

from lorewell.memory.sessions.page_turns import Remark, Turn
from lorewell.memory.sessions.prompts import plan_heading, topic_words, topics
from lorewell.memory.sessions.subjects import Subject, leans, objects, subjects_of
from lorewell.memory.text.agent_text import one_line
from lorewell.memory.text.excerpts import best_sentences, excerpt, sentences
from lorewell.memory.text.reasons import is_ruling, reason_weight
from lorewell_indexer.wiki.paths import fold

# A thread holds the user's rulings up to the first size, and their other words up to the second.
_MOST_CHARS = 4200
_USUAL_CHARS = 500
_RULING_CHARS = 900
_REQUEST_CHARS = 300
_AGENT_CHARS = 320
_REASON_CHARS = 450
_NEXT_WORDS_CHARS = 200
_NEAR_TURNS = 2  # of work. A discussion, in which no tool is used, is near however long it is.
_SHARED_WORDS = 3
_CLOSING_WORDS = 4  # that a sentence of the last answer shares with the user's
_FILE_WORTH = 1.5  # beside a word that no other turn holds
_REASON_LABELS = {
    "commit": "From its commit",
    "plan": "From its plan",
    "report": "A subagent",
    **dict.fromkeys(("prompt", "reply", "refusal"), "User"),
}


@dataclass(frozen=True)
class Thread:
    turns: Sequence[Turn]  # the whole session's
    anchor: Turn  # the one that matched
    wanted: frozenset[str]

    @cached_property
    def subject(self) -> Subject:
        """The turns around the one that matched, and any later objection to what they did."""
        own = next(s.turns for s in subjects_of(self.turns) if self.anchor in s.turns)
        at = own.index(self.anchor)
        start = at
        while start and _goes_on_from(own[start], own[start - 1]):
            start -= 1
        end = at + 1
        while end < len(own) and sum(turn.has_work for turn in own[at:end]) <= _NEAR_TURNS:
            end += 1
        near = list(own[start:end])
        about = frozenset().union(*(topics(turn.request) for turn in own[start : at + 1]))
        for turn in self.turns[self._place(near[-1]) + 1 :]:
            shared = len(topics(turn.request) & about)
            shared += not {*turn.changed}.isdisjoint(self.anchor.changed)
            if shared >= min(_SHARED_WORDS, max(2, len(about))) and objects(turn.request):
                near.append(turn)
        return Subject(near)

    def lines(self) -> tuple[list[str], bool]:
        """Return the thread's lines, and whether any of the user's rulings is left out."""
        blocks = {turn: list(self._block(turn)) for turn in self.subject.turns}
        chosen = self._fitting(blocks)
        agents = self._agents_lines(chosen, blocks)
        lines: list[str] = []
        is_owed = False  # the agent has spoken, and the user's reply is still to come
        for turn in self.turns:
            if turn in chosen:
                lines += blocks[turn]
            elif is_owed and may_overrule(turn, lines[-1]):
                lines.append(f"User, next: {one_line(turn.request, _NEXT_WORDS_CHARS)}")
            lines += agents.get(turn, ())
            is_owed = turn in agents or (is_owed and turn not in chosen and not turn.request)
        return lines, any(self._rules(turn) and turn not in chosen for turn in blocks)

    def unanswered_reason(self) -> str:
        """The reason, unless the user went on to say something that may have overruled it."""
        reason = self.subject.best_reason(self.wanted, self.anchor)
        if reason is None or self.subject.rulings_after(reason):
            return ""
        following = self.turns[self._place(reason.turn) + 1 :][:1]
        return "" if any(may_overrule(turn, reason.text) for turn in following) else reason.text

    def _place(self, turn: Turn) -> int:
        return self.turns.index(turn)

    def _rules(self, turn: Turn) -> bool:
        return any(remark in self.subject.rulings for remark in turn.remarks)

    def _fitting(self, blocks: dict[Turn, list[str]]) -> set[Turn]:
        """Choose the turns that fit in the thread.

        The request and the matched turn come first, then rulings from the last, then the nearest.
        """
        needed = {self.subject.opening, self.anchor}

        def order(turn: Turn) -> tuple[bool, bool, int]:
            distance = abs(self._place(turn) - self._place(self.anchor))
            rules = self._rules(turn)
            return turn not in needed, not rules, -self._place(turn) if rules else distance

        chosen: set[Turn] = set()
        size = 0
        for turn in sorted(filter(blocks.get, blocks), key=order):
            own = sum(map(len, blocks[turn]))
            if turn in needed or size + own <= (_MOST_CHARS if self._rules(turn) else _USUAL_CHARS):
                chosen.add(turn)
                size += own
        return chosen

    def _block(self, turn: Turn) -> Iterator[str]:
        at = self._place(turn)
        answer = self.turns[at - 1].said("answer") if at else ""
        for before, remark in zip([Remark("", ""), *turn.remarks], turn.remarks, strict=False):
            if remark.kind == "prompt":
                yield from self._prompt_lines(turn, remark, answer)
            elif remark.kind == "reply":
                yield f"Agent asked: {one_line(before.text, _AGENT_CHARS)}"
                yield f"User: {one_line(remark.text, _RULING_CHARS)}"
            elif remark.kind == "refusal":
                what = one_line(before.text, _NEXT_WORDS_CHARS)
                yield f"User, rejecting “{what}”: {one_line(remark.text, _RULING_CHARS)}"
            elif remark.kind == "plan":
                yield f"User approved the plan: {one_line(plan_heading(remark.text), 160)}"

    def _prompt_lines(self, turn: Turn, prompt: Remark, answer: str) -> Iterator[str]:
        rules = prompt in self.subject.rulings
        # A bare "yes" decides something only if it answers a question, and changes follow.
        agrees = turn is self.anchor and bool(turn.changed) and "?" in answer[-_NEXT_WORDS_CHARS:]
        if not (topic_words(turn.request) or rules or agrees):
            return
        if (rules or agrees) and leans(prompt.text, answer):
            yield f"Agent: {_leaned_on(answer, prompt.topics)}"
        first = sentences(turn.request)[:1]

        def worth(sentence: str) -> float:
            cues = is_ruling(sentence) + reason_weight(sentence)
            return 1 + (9 if sentence in first else 0) + cues + len(topics(sentence) & self.wanted)

        is_discussed = rules or not turn.has_work
        most = _RULING_CHARS if is_discussed else _REQUEST_CHARS
        yield f"User: {excerpt(turn.request, worth, most)}"

    def _agents_lines(
        self, chosen: set[Turn], blocks: dict[Turn, list[str]]
    ) -> dict[Turn, list[str]]:
        """Return the lines that give the reason and the agent's summary of the rulings, by turn."""
        told = "\n".join(line for turn in chosen for line in blocks[turn])
        found: dict[Turn, list[str]] = {}
        reason = self.subject.best_reason(self.wanted, self.anchor)
        if reason and reason.text[:60] not in told:
            label = _REASON_LABELS.get(reason.remark.kind, "Agent")
            found[reason.turn] = [f"{label}: {one_line(reason.text, _REASON_CHARS)}"]
            told += f"\n{reason.text}"
        last = max(filter(self._rules, chosen), key=self._place, default=self.anchor)
        is_summed_up = self._rules(last) and not last.has_work
        if (is_summed_up or not found) and (closing := _closing(last, told)):
            found.setdefault(last, []).append(f"Agent: {closing}")
        return found


def thread_of(turns: Sequence[Turn], wanted: frozenset[str], files: frozenset[str]) -> Thread:
    """Build the thread around the turn that best matches these words and folded paths."""
    holders = {word: sum(word in turn.topics for turn in turns) for word in wanted}

    def worth(turn: Turn) -> float:
        # A word that every turn holds says nothing of which is meant.
        words = sum(1 / holders[word] for word in wanted & turn.topics)
        asked = sum(1 / holders[word] for word in wanted & turn.topics & topics(turn.request))
        shared = len(files.intersection(map(fold, turn.changed)))
        return words + asked + _FILE_WORTH * math.sqrt(shared) + bool(turn.changed) / 2

    return Thread(turns, max(turns, key=worth), wanted)


def may_overrule(turn: Turn, said: str) -> bool:
    """Whether a turn's request may overrule what was said.

    A question, or a request on another matter, overrules nothing.
    """
    stated = [s for s in sentences(turn.request)[:2] if not s.endswith("?")]
    return objects(turn.request) or bool(topics(" ".join(stated)) & topics(said))


def _goes_on_from(turn: Turn, before: Turn) -> bool:
    """Whether a turn needs the one before it: it says too little, or is part of a discussion."""
    is_brief = len(topic_words(turn.request)) < _SHARED_WORDS
    return is_brief or objects(turn.request) or not before.has_work


def _leaned_on(answer: str, reply: frozenset[str]) -> str:
    """Excerpt an answer's closing question or proposal, and the parts that the reply takes up."""
    ending = sentences(answer)[-2:]

    def worth(sentence: str) -> float:
        is_question = sentence.endswith(("?", "？"))
        place = ending.index(sentence) + 1 if sentence in ending else 0
        return place * (1 + (2 if is_question else 0)) + 1.5 * len(topics(sentence) & reply)

    return excerpt(answer, worth, _AGENT_CHARS)


def _closing(turn: Turn, told: str) -> str:
    """Pick the sentences of a turn's answer that bear on the thread, unlike "All tests pass"."""
    about = frozenset().union(*map(topics, told.splitlines()))

    def worth(sentence: str) -> float:
        shared = len(topics(sentence) & about)
        is_new = sentence[:60] not in told and not sentence.endswith((":", "?"))
        return shared if is_new and shared >= min(_CLOSING_WORDS, len(about) // 4 or 1) else 0

    return best_sentences(turn.said("answer"), worth, _REASON_CHARS)
