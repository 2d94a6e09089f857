"""Puts a session or a commit into words for an agent: whole, or as one line."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

from lorewell.memory.recall.records import Source
from lorewell.memory.recall.threads import Thread, thread_of
from lorewell.memory.repo_history import reverts
from lorewell.memory.repo_history.commit_index import short_id
from lorewell.memory.sessions import descriptions, shell_commands
from lorewell.memory.sessions.markup import code, some
from lorewell.memory.sessions.page_turns import Remark, turns_of
from lorewell.memory.sessions.prompts import topics
from lorewell.memory.sessions.session_pages import CHANGED, undated
from lorewell.memory.sessions.subjects import objects, reasons_in
from lorewell.memory.text.agent_text import MORE, heading, one_line
from lorewell.memory.text.commit_messages import own_words, reverted_id, reverted_subject
from lorewell.memory.text.excerpts import best_sentences, excerpt, joined, sentences
from lorewell.memory.text.reasons import reason_weight
from lorewell.memory.text.times import local_day
from lorewell_indexer.wiki.page import Entry
from lorewell_indexer.wiki.paths import fold

_BODY_CHARS = 1500
_LINE_REASON_CHARS = 220
_TELLING_BODY_CHARS = 40
_TELLING_SUBJECT_CHARS = 10
_FILES = 3
_LINE_FILES = 2
_RERUN_WORDS = 6
_RERUN_SHARE = 0.8


@dataclass(frozen=True)
class View:
    """The words and files that the reader is after, and the commits in which to find reverts."""

    words: frozenset[str]
    files: frozenset[str]
    commits: Source | None


@dataclass(frozen=True)
class SessionNote:
    entry: Entry
    body: str
    view: View
    passage: str = ""  # where it matched, for a page that is not in turns

    @property
    def ref(self) -> str:
        return self.entry.path

    @cached_property
    def thread(self) -> Thread | None:
        turns = turns_of(self.body)
        return thread_of(turns, self.view.words, self.view.files) if turns else None

    @property
    def teaches(self) -> bool:
        if self.thread is None:
            return bool(self.passage)
        return bool(self.thread.subject.rulings) if self._is_rerun else self.thread.subject.teaches

    @property
    def _is_rerun(self) -> bool:
        """Whether that session had this same request, so its findings were about older code."""
        asked = topics(self.thread.anchor.request) if self.thread else frozenset()
        shared = len(asked & self.view.words)
        return shared >= max(_RERUN_WORDS, _RERUN_SHARE * len(asked | self.view.words))

    @property
    def changed(self) -> list[str]:
        """The files changed for the matched subject, those in view first."""
        own = self.thread.subject.changed if self.thread else self.entry.fields.each(CHANGED)
        inside = (path for path in own if not path.startswith("/"))
        return sorted(inside, key=lambda path: fold(path) not in self.view.files)

    @property
    def gives_reason(self) -> bool:
        """Whether its one-line form would give a reason, or point to a decision."""
        has_reason = bool(self.thread and self.thread.unanswered_reason())
        return self.teaches and (has_reason or self.is_ruled)

    @property
    def is_ruled(self) -> bool:
        """Whether the user objected, answered a question, or took up the agent's reason."""
        if self.thread is None:
            return False
        subject = self.thread.subject
        has_reason = subject.best_reason(self.view.words, self.thread.anchor) is not None
        return bool(subject.rulings) or (has_reason and not self.thread.unanswered_reason())

    @property
    def ruling(self) -> str:
        """The lines that state its decision and context, by which it may amend another record."""
        if not (self.thread and self.thread.subject.decides):
            return ""
        return "\n".join(line for line in self._lines[0] if line.startswith(("User", "Agent")))

    @cached_property
    def text(self) -> str:
        """The text that would be recalled for this session, without its heading."""
        return "\n".join(self._lines[0]) if self.thread else self.passage

    @cached_property
    def _lines(self) -> tuple[list[str], bool]:
        return self.thread.lines() if self.thread else ([], True)

    def holds(self, other: "Note") -> bool:
        """Whether the other record repeats this session: a fork, its commit, or their squash."""
        if not isinstance(other, CommitNote):
            return bool(self.text) and self.text == other.text
        subjects = (descriptions.commit_subject(c) for t in turns_of(self.body) for c in t.commits)
        return any(len(own) > _TELLING_SUBJECT_CHARS and own[:60] in other.text for own in subjects)

    def whole(self) -> str:
        day = local_day(self.entry.updated)
        lines = [heading(self.entry) + ("" if day in self.entry.title else f" · {day}")]
        if self.thread is None:
            return f"{lines[0]}\n{one_line(self.passage, _BODY_CHARS)} {MORE}"
        said, is_cut = self._lines
        lines += [line for line in said if line.removeprefix("User: ") not in self.entry.title]
        lines += [joined([self._work()])] if self.changed else []
        return "\n".join(lines) + (f" {MORE}" if is_cut else "")

    def line(self) -> str:
        """Format the session as one line.

        It omits a reason that the user went on to answer, as half of a decision misleads.
        """
        parts = [f"Earlier: {undated(self.entry.title)} ({self.entry.path})", self.gist]
        fate = _fate(self.thread, self.view.commits) if self.thread and self.changed else ""
        parts += [f"Its change was {fate}"] if "reverted" in fate else []
        files = some(map(code, self.changed), _LINE_FILES)
        return joined([*parts, files and f"Changed {files}"])

    @cached_property
    def gist(self) -> str:
        """A short addition to the title: the reason if it is relevant, or else what was done."""
        if self.thread is None:
            return one_line(self.passage, _LINE_REASON_CHARS)
        subject = self.thread.subject
        reason = self.thread.unanswered_reason()
        if len(topics(reason) & self.view.words) > 1 or (reason and self._has_file_in_view):
            return _opening(reason)
        # The last word is the one that nothing overruled.
        for last in subject.rulings[-1:]:
            if last.kind != "reply" and objects(last.text) and len(last.text) <= _LINE_REASON_CHARS:
                return f"The user's last word: “{one_line(last.text, _LINE_REASON_CHARS)}” {MORE}"
        commits = [descriptions.commit_subject(c) for turn in subject.turns for c in turn.commits]
        request = descriptions.request_of(subject)
        is_new = request[:40] not in self.entry.title and bool(topics(request) & self.view.words)
        if commits:
            return f"Committed “{commits[0]}”."
        return f"Asked “{_opening(request)}”" if is_new else ""

    @property
    def account(self) -> str:
        """The thread and the work that came of it, as `why` shows them."""
        work = joined([self._work()]) if self.changed else ""
        return "\n".join(filter(None, (self.text or self.entry.fields.text("description"), work)))

    @property
    def _has_file_in_view(self) -> bool:
        return any(fold(path) in self.view.files for path in self.changed)

    def _work(self) -> str:
        fate = _fate(self.thread, self.view.commits) if self.thread else ""
        return f"Changed {some(map(code, self.changed), _FILES)}{fate and f'; {fate}'}"


@dataclass(frozen=True)
class CommitNote:
    entry: Entry
    body: str
    view: View
    is_ruled = False

    @property
    def ref(self) -> str:
        return short_id(self.entry)

    @property
    def teaches(self) -> bool:
        has_body = len(own_words(self.body)) >= _TELLING_BODY_CHARS
        return has_body or self._is_revert or bool(reason_weight(self.entry.title) or self._undoing)

    @property
    def changed(self) -> list[str]:
        files = self.entry.fields.each(CHANGED)
        return sorted(files, key=lambda path: fold(path) not in self.view.files)

    @property
    def gives_reason(self) -> bool:
        """Whether it says why, in a body that is no mere list of what was done."""
        return bool(self._abandonment() or reasons_in(Remark("commit", own_words(self.body))))

    @property
    def ruling(self) -> str:
        return self.text if self.gives_reason else ""

    @property
    def text(self) -> str:
        return f"{self.entry.title}\n{self.body}"

    def holds(self, other: "Note") -> bool:
        """Whether this note covers the other commit: its revert, or a copy on another branch."""
        is_undoing = self._undoing is not None and self._undoing.entry.path == other.entry.path
        return is_undoing or other.entry.title == self.entry.title

    @cached_property
    def gist(self) -> str:
        """The sentence of the commit's body that is most relevant to the reader."""

        def worth(sentence: str) -> float:
            shared = len(topics(sentence) & self.view.words)
            is_said = sentence[:40] not in self.entry.title and not sentence.endswith(":")
            return is_said * (shared > 1) * (shared + reason_weight(sentence))

        body = own_words(self.body)
        stated = reasons_in(Remark("commit", body))
        return (
            self._abandonment()
            or best_sentences(body, worth, _LINE_REASON_CHARS)
            or (_opening(stated[0][1]) if stated else "")
        )

    @property
    def account(self) -> str:
        def worth(sentence: str) -> float:
            return reason_weight(sentence) + max(0, len(topics(sentence) & self.view.words) - 1)

        body = own_words(self.body)
        # A very long one is a squashed merge, of which only a part is in point.
        most = _BODY_CHARS if len(body) <= 2 * _BODY_CHARS else _BODY_CHARS // 2
        body = excerpt(body, lambda sentence: worth(sentence) + (most == _BODY_CHARS), most)
        return "\n".join(filter(None, (body, self._abandonment())))

    def whole(self) -> str:
        lines = [f"## Commit {self.ref} · {local_day(self.entry.updated)}: {self.entry.title}"]
        lines.append(self.account)
        lines += [f"Changed {some(map(code, self.changed), _FILES)}."] if self.changed else []
        return "\n".join(filter(None, lines))

    def line(self) -> str:
        title = f"Commit {self.ref}, {local_day(self.entry.updated)}: {self.entry.title}"
        is_cut = len(own_words(self.body)) > len(self.gist)
        return joined([title, self.gist]) + (" [more: git show]" if is_cut else "")

    @property
    def _is_revert(self) -> bool:
        return bool(reverted_id(self.body) or reverted_subject(self.entry.title))

    @cached_property
    def _undoing(self) -> reverts.Revert | None:
        source = self.view.commits
        if source is None:
            return None
        return reverts.revert_of(source.index.lookup, source.within, self.ref, self.entry.title)

    def _abandonment(self) -> str:
        if self._undoing:
            return f"Abandoned: {self._undoing.text}"
        undone = reverted_subject(self.entry.title)
        is_plain = self._is_revert and not reverted_subject(undone)
        return "The approach that this reverts was abandoned." if is_plain else ""


Note = SessionNote | CommitNote


def _opening(text: str) -> str:
    """Return the first one or two sentences of a text, short enough for a line."""
    first, *rest = sentences(text) or [text]
    both = joined([first, *rest[:1]])
    return both if len(both) <= _LINE_REASON_CHARS else one_line(first, _LINE_REASON_CHARS)


def _fate(thread: Thread, commits: Source | None) -> str:
    """Say whether a subject's changes were committed or reverted, from its session and git."""
    changed = thread.subject.changed
    start = thread.turns.index(thread.subject.turns[0])
    is_changed = False
    for turn in thread.turns[start:]:
        if turn.changed and {*turn.changed}.isdisjoint(changed):
            break  # A commit from here on may be of that other work.
        if turn.commits and (is_changed or turn.changed):
            return _commit_fate(turn.commits, commits)
        if is_changed and not turn.changed and _discards(turn.commands, changed):
            return "then reverted"
        is_changed |= bool(turn.changed)
    return ""


def _discards(commands: Sequence[str], files: Sequence[str]) -> bool:
    paths = {path for command in commands for path in shell_commands.discarded_paths(command)}
    return "." in paths or paths.issuperset(files)


def _commit_fate(made: Sequence[str], commits: Source | None) -> str:
    subject = descriptions.commit_subject(made[0])
    name = made[0].removesuffix(subject).strip()
    revert = commits and reverts.revert_of(commits.index.lookup, commits.within, name, subject)
    text = f"committed as {one_line(made[0], 80)}"
    return f"{text}, and later {revert.text.removesuffix('.')}" if revert else text
