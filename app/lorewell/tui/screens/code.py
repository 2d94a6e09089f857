"""The repository's tree, with what is known about each folder and file."""

import contextlib
from collections.abc import Iterator, Sequence
from typing import ClassVar

from textual.binding import Binding
from textual.content import Content

from lorewell.memory.core.memory import Memory
from lorewell.memory.recall import why
from lorewell.memory.recall.code_map import CodeMap, Known, code_map
from lorewell.memory.recall.why import Reason
from lorewell.memory.repo_history import commit_index
from lorewell.memory.text.plurals import counted
from lorewell.memory.text.times import local_day
from lorewell.memory.validity import staleness
from lorewell.tui import text
from lorewell.tui.dialogs.base import Ask
from lorewell.tui.dialogs.picker import Choice, Picker
from lorewell.tui.jobs import LIST
from lorewell.tui.keys import bindings
from lorewell.tui.screens.browser import Browser
from lorewell.tui.text import BLANK, HEADING, MUTED, WARN, block, joined, plain, wrapped
from lorewell.tui.widgets.markdown import text_lines
from lorewell.tui.widgets.reader import Document, Reader
from lorewell_indexer.errors import LorewellError
from lorewell_indexer.wiki.paths import parent

# Each kind of record, with its colour.
_KINDS = {"page": "$accent", "session": "$secondary", "commit": MUTED}
_BEST_KNOWN = 15
_NOTHING = CodeMap({}, {})


class Code(Browser[str]):
    HELP_GROUPS = ("Code",)
    ROW_LINES = 1
    LOADS_MORE = False
    DEFAULT_CSS = """
    Code.-narrow #browser { layout: horizontal; }
    Code.-narrow #browser > Rows { width: 38; height: 1fr; }
    Code.-narrow #browser > Reader { height: 1fr; }
    """
    BINDINGS: ClassVar = [
        *bindings("find_file"),
        Binding("right", "fold(False)", show=False, priority=True),
        Binding("left", "fold(True)", show=False, priority=True),
    ]
    _map = _NOTHING
    _open: frozenset[str] = frozenset()

    @property
    def empty(self) -> str:
        return "Start Lorewell in a git repository to see what is known about its files."

    def reload(self) -> None:
        def read(memory: Memory) -> CodeMap:
            with contextlib.suppress(LorewellError):  # Pages and sessions are still worth showing.
                if commit_index.is_behind(memory):
                    commit_index.follow_history(memory)
                staleness.refresh(memory)
            return code_map(memory) or _NOTHING

        def show(found: CodeMap) -> None:
            self._map = found
            self._list()

        self.app.jobs.load(self, read, show, LIST)

    def _list(self, cursor: str = "") -> None:
        self.rows.show(list(self._in_sight("")), self.empty)
        self.rows.point_at(cursor)
        self.on_rows_moved()

    def _in_sight(self, folder: str) -> Iterator[str]:
        for path in self._map.children.get(folder, ()):
            yield path
            yield from self._in_sight(path) if path in self._open else ()

    def key(self, item: str) -> str:
        return item

    def label(self) -> None:
        self.rows.border_title = "Code"
        self.rows.border_subtitle = joined(plain(f"{k}s", colour) for k, colour in _KINDS.items())
        self.reader.border_title = plain(self.rows.current or "")

    def row(self, item: str, width: int) -> list[Content]:
        known = self._map.known.get(item)
        is_folder = item in self._map.children
        mark = ("▾ " if item in self._open else "▸ ") if is_folder else "  "
        name = plain(item.rpartition("/")[2], "bold" if known and known.pages else "")
        label = Content.assemble("  " * item.count("/"), (mark, MUTED), name)
        return [text.spread(label if known else label.stylize(MUTED), _columns(known), width)]

    def read(self, item: str | None) -> None:
        if item != self._shown:  # A file with a long history takes a moment.
            self.reader.show(lambda _: ())
        super().read(item)

    def document(self, memory: Memory, item: str) -> Document:
        if item in self._map.children:
            return _folder(self._map, item)
        reasons = why.why(memory, item, from_top=True)
        return lambda width: _reasons(reasons, width)

    def choose(self) -> None:
        if (item := self.rows.current) in self._map.children:
            self.action_fold(item in self._open)
        else:
            self.reader.focus()

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        if action == "fold":
            return self.focused is self.rows
        return super().check_action(action, parameters)

    def action_fold(self, closed: bool) -> None:
        if (item := self.rows.current) is None:
            return
        if closed:
            item = item if item in self._open else parent(item) or item
        self._open = self._open - {item} if closed else self._open | {item}
        self._list(item)

    def action_find_file(self) -> None:
        async def steps() -> None:
            choices = [Choice(path, path) for path in _best_known_first(self._map, "")]
            if path := await self.app.push_screen_wait(Picker("Go to a file", choices)):
                self._go_to(path)

        self.app.jobs.start(self.app, steps)

    def _go_to(self, path: str) -> None:
        self._open |= {path[:end] for end, letter in enumerate(path) if letter == "/"}
        self._list(path)

    def on_reader_followed(self, message: Reader.Followed) -> None:
        if message.kind == "code":
            self._go_to(message.target)
        elif message.kind == "commit":
            self.app.jobs.start(self.app, lambda: self._show_commit(message.target))

    async def _show_commit(self, ref: str) -> None:
        commit = await self.app.jobs.run(lambda memory: commit_index.read_commit(memory, ref))

        def lines(width: int) -> Iterator[Content]:
            yield from wrapped(plain(commit.subject, HEADING), width)
            yield from block(f"\n{commit.body.strip()}\n\n" if commit.body.strip() else "\n", width)
            yield from block("\n".join(commit.files), width, MUTED)

        await self.app.push_screen_wait(Ask(f"Commit {ref} · {local_day(commit.time)}", lines, {}))


def _columns(known: Known | None) -> Content:
    counts = zip((known or Known()).weight, _KINDS.values(), strict=True)
    return BLANK.join(Content.styled(f" {count or '·':>3}", colour) for count, colour in counts)


def _best_known_first(code: CodeMap, folder: str) -> list[str]:
    files = code.files_under(folder)
    return sorted(files, key=lambda path: code.known.get(path, Known()).weight, reverse=True)


def _folder(code: CodeMap, folder: str) -> Document:
    files = [path for path in _best_known_first(code, folder)[:_BEST_KNOWN] if path in code.known]
    counts = zip(code.known.get(folder, Known()).weight, _KINDS.items(), strict=True)
    totals = joined(plain(counted(count, kind), colour) for count, (kind, colour) in counts)

    def lines(width: int) -> Iterator[Content]:
        yield from (totals, BLANK)
        yield plain("Most is known about", "bold") if files else plain("Nothing is known.", MUTED)
        for path in files:
            name = text.link(plain(path.removeprefix(f"{folder}/"), "$accent"), "code", path)
            yield text.spread(name, _columns(code.known[path]), min(width, 72))

    return lines


def _reasons(reasons: Sequence[Reason], width: int) -> Iterator[Content]:
    if not reasons:
        yield from block("No page, session or commit tells of this file.", width, MUTED)
    for reason in reasons:
        is_commit = reason.kind == "commit"
        kind = plain(f"commit {reason.ref}" if is_commit else reason.kind, _KINDS[reason.kind])
        doubt = ("! reverted" if is_commit else "! stale") if reason.stale else ""
        yield joined([plain(local_day(reason.time), MUTED), kind, plain(doubt, f"bold {WARN}")])
        title = plain(reason.title, "bold $accent")
        yield from wrapped(text.link(title, "commit" if is_commit else "page", reason.ref), width)
        if is_commit:
            yield from block(reason.text.removeprefix(reason.title).strip(), width)
        else:
            yield from text_lines(reason.text, width)
        yield BLANK
