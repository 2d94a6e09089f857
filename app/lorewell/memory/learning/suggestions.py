"""Drafts a rule, a decision or a gotcha from words that a person has picked out."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from lorewell.memory.learning.instructions import is_directive
from lorewell.memory.sessions.page_turns import Turn
from lorewell.memory.sessions.prompts import topics
from lorewell.memory.sessions.shell_commands import is_filter, possible_paths
from lorewell.memory.text import reasons, shell
from lorewell.memory.text.agent_text import one_line
from lorewell.memory.text.claims import DENYING
from lorewell.memory.text.excerpts import joined, sentences

TYPES = ("rule", "decision", "gotcha")
_WORDING_CHARS = 160
_WHY_CHARS = 400
_MOST = 3
_LOOKED_AT = 200
_CODE = re.compile(r"`([^`\n]+)`")
_PLAIN_WORD = re.compile(r"-{0,2}[A-Za-z][\w:-]*")


@dataclass(frozen=True)
class Wording:
    """What a person writes, or confirms, of a page."""

    title: str
    why: str = ""
    type: str = "rule"
    commands: Sequence[str] = ()
    files: Sequence[str] = ()


@dataclass(frozen=True)
class Picked:
    """Words from a page. In a session, they stand in the turn numbered `at`."""

    words: str
    is_users: bool = True
    turns: Sequence[Turn] = ()
    at: int = 0
    sought: frozenset[str] = field(default_factory=frozenset)  # the topics that found them

    @property
    def turn(self) -> Turn | None:
        return self.turns[self.at] if self.turns else None

    @property
    def before(self) -> Turn | None:
        return self.turns[self.at - 1] if self.at else None


def suggest(picked: Picked) -> Wording:
    said = sentences(picked.words) or [" ".join(picked.words.split())]

    def worth(sentence: str) -> tuple[int, bool, bool, int]:
        own = topics(sentence)
        is_ruling = picked.is_users and (is_directive(sentence) or reasons.is_ruling(sentence))
        return len(own & picked.sought), len(own) > 1, is_ruling, reasons.reason_weight(sentence)

    main = max(said, key=worth)
    title = one_line(main, _WORDING_CHARS).rstrip(".")
    # The next sentence may give the reason. So may the end of one too long for a title.
    at = said.index(main)
    why = ([main] if len(main) > _WORDING_CHARS else []) + said[at + 1 : at + 2]
    kind = _type_of(picked, main)
    return Wording(
        title[:1].upper() + title[1:] if title.partition(" ")[0].isalpha() else title,
        one_line(joined(why), _WHY_CHARS),
        kind,
        list(dict.fromkeys(_commands(picked, main)))[:_MOST],
        _files(picked, main, kind)[:_MOST],
    )


def _type_of(picked: Picked, sentence: str) -> str:
    is_cause = reasons.reason_weight(sentence) == reasons.CAUSE
    if picked.is_users:
        return "decision" if is_cause and not is_directive(sentence) else "rule"
    has_failed = picked.turn is not None and "\n- Failed: " in picked.turn.text
    return "gotcha" if is_cause or has_failed else "decision"


def _commands(picked: Picked, sentence: str) -> Iterator[str]:
    """Suggest commands for a rule: those that the sentence quotes, then those it is about.

    A person usually speaks of what was just run.
    """
    for code in _CODE.findall(sentence):
        words = code.split()
        if len(words) > 1 and all(map(_PLAIN_WORD.fullmatch, words[:2])):
            yield code
    said = set(_words(sentence))
    ruled_out = _ruled_out(picked)
    for command in _nearest_commands(picked):
        for step in shell.steps(command):
            plain = [word for word in step.runs if _PLAIN_WORD.fullmatch(word)]
            named = [word for word in plain if word.lower() in said | ruled_out]
            # One shared word may be chance, unless the user rules it out.
            is_meant = len(set(named)) > 1 or any(word.lower() in ruled_out for word in named)
            if is_meant and plain[:1] == step.runs[:1] and not is_filter(step):
                lead = [word for word in step.runs[:2] if word in plain and word[0] != "-"]
                yield " ".join(dict.fromkeys(lead + named))


def _words(text: str) -> list[str]:
    return _PLAIN_WORD.findall(re.sub("['’]", "", text.lower()))


def _ruled_out(picked: Picked) -> set[str]:
    """Return the words that follow the user's negations: "commit" in "but don't commit it"."""
    stated = (text for text in sentences(picked.words) if picked.is_users and "?" not in text)
    return {
        word
        for words in map(_words, stated)
        for at, denial in enumerate(words)
        if denial in DENYING
        for word in words[at + 1 : at + 3]
    }


def _nearest_commands(picked: Picked) -> list[str]:
    """Return the session's commands, starting with those that ran just before the picked words."""
    middle = picked.at - 0.75 if picked.is_users else picked.at
    commands = []
    for _, turn in sorted(enumerate(picked.turns), key=lambda pair: abs(pair[0] - middle)):
        commands += [remark.text for remark in turn.remarks if remark.kind == "rejected"]
        commands += ["git commit"] if turn.commits else []
        commands += reversed(turn.commands)
    return commands[:_LOOKED_AT]


def _files(picked: Picked, sentence: str, kind: str) -> list[str]:
    """Suggest files for a page: those that the sentence names, or else those its turn changed.

    A rule gets only named files, as it would then be recalled only with them.
    """
    turns = [turn for turn in (picked.turn, picked.before) if turn]
    changed = [path for turn in turns for path in turn.changed if not path.startswith("/")]
    names = [f"/{name.strip('./@')}" for name in possible_paths(sentence)]
    named = [path for path in changed if f"/{path}".endswith(tuple(names))]
    own = [path for path in changed if picked.turn and path in picked.turn.changed]
    return list(dict.fromkeys(named or ([] if kind == "rule" else own)))
