"""Reads a session's page as a conversation: who said what, what was done, and what was decided."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import UTC, datetime

from lorewell.memory.sessions import prompts
from lorewell.memory.sessions.page_turns import (
    CONTINUED,
    HEADING,
    KINDS,
    LABELS,
    UNNAMED,
    USER_KINDS,
    Remark,
    Turn,
    read_turns,
    unescaped,
    unquoted,
)
from lorewell.memory.sessions.subjects import subjects_of
from lorewell.memory.text.excerpts import sentences
from lorewell.memory.text.plurals import counted
from lorewell_indexer.wiki.markdown.blocks import Block

_FOLDED_KINDS = ("work", "plan", "report", "summary", "commit")
_LONG_CHARS = 2200  # More than an answer can have, so it is mostly a pasted log.
_MORE = re.compile(r" and (\d+) more$")
_EARLIER = re.compile(r"Ran (\d+) earlier commands")


@dataclass(frozen=True)
class Part:
    """One thing that was said or done. `line` and `end` are those of its blocks."""

    kind: str  # "prompt", one of `LABELS`, "work", or "note" for what a person added
    line: int
    end: int
    text: str
    blocks: Sequence[Block]
    is_decision: bool = False

    @property
    def is_users(self) -> bool:
        return self.kind in USER_KINDS

    @property
    def is_folded(self) -> bool:
        return self.kind in _FOLDED_KINDS or (self.kind != "note" and len(self.text) > _LONG_CHARS)

    @property
    def label(self) -> str:
        """The label for this kind of remark, where the speaker alone does not say enough."""
        is_plain = self.kind in ("answer", "aside", "reply")
        return "" if is_plain else LABELS.get(self.kind, "")

    @property
    def gist(self) -> str:
        """The one-line summary that is shown while it is folded."""
        if self.kind == "work":
            return _work_gist(self.text)
        heading = prompts.plan_heading(self.text) if self.kind == "plan" else ""
        opening = heading or " ".join(sentences(self.text[:_LONG_CHARS])[:2])
        return f"{self.label} {opening}".strip()


@dataclass(frozen=True)
class Exchange:
    """A turn, with its place on the page."""

    turn: Turn
    line: int
    end: int
    parts: Sequence[Part]

    def local_clock(self, day: float) -> str:
        """Convert the turn's UTC time to local HH:MM. `day` is any moment of the session."""
        hour, minute = map(int, self.turn.clock.split(":"))
        moment = datetime.fromtimestamp(day, UTC).replace(hour=hour % 24, minute=minute % 60)
        return moment.astimezone().strftime("%H:%M")


@dataclass(frozen=True)
class Conversation:
    preface: Sequence[Block]  # whatever stands above the first turn
    exchanges: Sequence[Exchange]

    def exchange_at(self, line: int) -> int:
        """The number of the exchange that holds a line of the page, from 0."""
        return max(0, sum(exchange.line <= line for exchange in self.exchanges) - 1)


def conversation_of(body: str, blocks: Sequence[Block]) -> Conversation | None:
    """Arrange all of a page's blocks as a conversation. None for a page that has no turns."""
    lines = body.split("\n")
    headings = {
        n: HEADING.match(lines[b.line]) for n, b in enumerate(blocks) if b.kind == "heading"
    }
    turn_headings = [(n, found[2].strip()) for n, found in headings.items() if found]
    starts = [n for n, name in turn_headings if name != CONTINUED or n == turn_headings[0][0]]
    if not starts:
        return None
    exchanges = []
    for start, after in zip(starts, [*starts[1:], len(blocks)], strict=True):
        own = blocks[start:after]
        line = own[0].line
        end = own[-1].end
        turn = read_turns("\n".join([*lines[line:end], ""]))[0]
        exchanges.append(Exchange(turn, line, end, list(_parts(lines, own))))
    subjects = subjects_of([exchange.turn for exchange in exchanges])
    decisions = {id(remark) for subject in subjects for remark in subject.decisions}
    return Conversation(blocks[: starts[0]], [_marked(e, decisions) for e in exchanges])


def _parts(lines: list[str], blocks: Sequence[Block]) -> Iterator[Part]:
    kind = ""  # of the quotation that comes next
    for block, following in zip(blocks, [*blocks[1:], None], strict=True):
        text = "\n".join(lines[block.line : block.end]).strip()
        leads_quotation = following is not None and following.kind == "quote"
        if block.kind == "heading" and (heading := HEADING.match(text)):
            name = heading[2].strip()
            kind = "prompt" if name == UNNAMED else ""
            if name not in (UNNAMED, CONTINUED):
                words = Block("paragraph", block.line, block.end, name)
                yield Part("prompt", block.line, block.end, unescaped(name), [words])
        elif text in KINDS and leads_quotation:
            kind = KINDS[text]
        elif block.kind == "quote" and kind:
            said = unquoted(text)
            kind = "plan" if kind == "prompt" and prompts.is_plan(said) else kind
            yield Part(kind, block.line, block.end, said, block.children)
            kind = ""
        else:
            is_work = block.kind == "bullets" and bool(_work_gist(text))
            yield Part("work" if is_work else "note", block.line, block.end, text, [block])


def _marked(exchange: Exchange, decisions: set[int]) -> Exchange:
    decided = [remark for remark in exchange.turn.remarks if id(remark) in decisions]

    def is_among(part: Part, remarks: list[Remark]) -> bool:
        return any(remark.kind == part.kind and remark.text in part.text for remark in remarks)

    parts = [replace(part, is_decision=is_among(part, decided)) for part in exchange.parts]
    return replace(exchange, parts=parts)


def _work_gist(text: str) -> str:
    """Summarise a turn's work: "Read 4 files · changed 1 file · ran 7 commands · 1 failed"."""
    counts = Counter[str]()
    for item in re.findall(r"^- (.*)", text, re.MULTILINE):
        verb = item.partition(" ")[0]
        if verb in ("Read", "Changed"):
            more = _MORE.search(item)
            counts[verb] += item.count("`") // 2 + (int(more[1]) if more else 0)
        else:
            earlier = _EARLIER.match(item)
            counts[verb] += int(earlier[1]) if earlier else 1
    ran = counts["Ran"] + counts["Started"] + counts["Failed:"]
    told = [
        (counts["Read"], f"read {counted(counts['Read'], 'file')}"),
        (counts["Changed"], f"changed {counted(counts['Changed'], 'file')}"),
        (ran, f"ran {counted(ran, 'command')}"),
        (counts["Failed:"], f"{counts['Failed:']} failed"),
        (counts["Committed"], f"made {counted(counts['Committed'], 'commit')}"),
    ]
    return " · ".join(words for count, words in told if count).capitalize()
