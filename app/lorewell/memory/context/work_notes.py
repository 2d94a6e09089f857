"""Puts earlier work into a few lines: what was asked, what came of it, and what became of that."""

import re
from collections.abc import Sequence

from lorewell.memory.core.memory import Memory
from lorewell.memory.sessions.digests import code, some
from lorewell.memory.sessions.page_turns import Turn, turns_of
from lorewell.memory.sessions.prompts import headline, topic_words
from lorewell.memory.text.agent_text import MORE, ago, heading, one_line
from lorewell.memory.text.excerpts import gist
from lorewell_indexer.search.analysis import tokens
from lorewell_indexer.wiki.page import Entry
from lorewell_indexer.wiki.paths import fold

_ASKED_CHARS, _RESULT_CHARS, _PASSAGE_CHARS = 160, 260, 500
_SENTENCE_END = re.compile(r"(?<=[.!?])\s+|\n+")


def work_note(memory: Memory, entry: Entry, body: str, files: Sequence[str], text: str) -> str:
    """Tell of the turn that changed most of these files, or else shares most with the text."""
    turns = turns_of(body)
    lines = [heading(entry), f"[Earlier work on this, {ago(memory.now() - entry.updated)}]"]
    if not turns:
        return "\n".join([*lines, f"{gist(entry.fields.text('description') or body, 300)} {MORE}"])
    wanted = _subject(text)
    at = max(
        range(len(turns)),
        key=lambda at: (
            len({*map(fold, turns[at].changed)} & {*files}),
            len(wanted & _subject(turns[at].request)) + bool(turns[at].changed),
        ),
    )
    # A "yes" is carried out for the request before it.
    request = next((t.request for t in turns[at::-1] if len(topic_words(t.request)) > 1), "")
    if (asked := one_line(headline(request), _ASKED_CHARS)) and asked[:60] not in entry.title:
        lines.append(f"Asked: {asked}")
    if answer := next((turn.answer for turn in turns[at:] if turn.answer), ""):
        lines.append(f"Result: {gist(_plain(answer), _RESULT_CHARS)}")
    if changed := sorted(turns[at].changed, key=lambda path: fold(path) not in files):
        lines.append(
            f"Changed {some(map(code, changed), 3)}; {_fate(memory, turns[at:], changed)}."
        )
    return "\n".join(lines) + f" {MORE}"


def passage_note(memory: Memory, entry: Entry, body: str, passage: str, question: str) -> str:
    """Quote the turn that bears most on a question: what the user said, and the answer."""
    wanted = _subject(question)
    lines = [heading(entry), f"[From {ago(memory.now() - entry.updated)}]"]
    if turn := max(turns_of(body), key=lambda t: len(wanted & {*tokens(t.text)}), default=None):
        lines += [f"The user: {_around(turn.request, wanted)}"] if turn.request else []
        lines += [f"The agent: {_around(_plain(turn.answer), wanted)}"] if turn.answer else []
    else:
        lines.append(one_line(passage, 2 * _PASSAGE_CHARS))
    return "\n".join(lines) + f" {MORE}"


def _subject(text: str) -> set[str]:
    return set(tokens(" ".join(topic_words(text))))


def _plain(answer: str) -> str:
    """Without the Markdown that only costs room on one line."""
    return re.sub(r"\*\*|^#+ |\\(?=[(<\[])|(?<=\])\\?\(/[^)\s]*\)", "", answer, flags=re.MULTILINE)


def _around(text: str, wanted: set[str]) -> str:
    """From the sentence that holds most of the words, where the whole is too long."""
    sentences = _SENTENCE_END.split(text)
    best = max(range(len(sentences)), key=lambda at: len(wanted & {*tokens(sentences[at])}))
    is_cut = best and len(text) > _PASSAGE_CHARS
    return one_line("… " + " ".join(sentences[best:]) if is_cut else text, _PASSAGE_CHARS)


def _fate(memory: Memory, turns: Sequence[Turn], changed: Sequence[str]) -> str:
    """What became of the first turn's changes, as far as its session and the reflog show."""
    commit = ""
    for number, turn in enumerate(turns):
        commit = commit or next(iter(turn.commits), "")
        for command in turn.discards if number else ():
            is_general = "--hard" in command or command.endswith(" .`")
            if not commit and (is_general or any(path in command for path in changed)):
                return "then reverted"
    if not commit:
        return "not committed in that session"
    undone = 'Revert "' + re.sub("^[0-9a-f]{7,10} ", "", commit)[:50]
    is_reverted = any(undone in turn.text for turn in turns) or undone in _reflog(memory)
    return f"committed as {one_line(commit, 70)}" + (", and later reverted" if is_reverted else "")


def _reflog(memory: Memory) -> str:
    git = memory.identity and memory.identity.git
    return "\n".join(move.message for move in git.moves()) if git else ""
