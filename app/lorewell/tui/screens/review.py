"""What waits for a person: proposals to keep or discard, then lint's findings."""

import re
from collections.abc import Hashable, Iterator, Mapping, Sequence
from typing import ClassVar

from textual.content import Content

from lorewell.memory.changes import inbox
from lorewell.memory.changes.inbox import Proposal
from lorewell.memory.core.memory import Memory
from lorewell.memory.learning.shaping import source_of
from lorewell.memory.text.plurals import counted
from lorewell.memory.text.times import local_time
from lorewell.memory.upkeep import lint
from lorewell.memory.upkeep.lint import Finding
from lorewell.tui import shaping, text
from lorewell.tui.dialogs.base import Ask
from lorewell.tui.editor.conflict import page_at
from lorewell.tui.keys import bindings
from lorewell.tui.screens import fixing
from lorewell.tui.screens.browser import Browser
from lorewell.tui.text import BAD, BLANK, HEADING, MUTED, WARN, block, plain, wrapped
from lorewell.tui.widgets.diffs import file_diff
from lorewell.tui.widgets.markdown import text_lines
from lorewell.tui.widgets.reader import Document

Item = Proposal | Finding
_STAMP = re.compile(r"\d{4}-\d\d-\d\dT[\d:]{8}Z")
_LINT_DELAY = 0.1  # Lint reads everything, so a burst of changes gets one run.


class Review(Browser[Item]):
    HELP_GROUPS = ("Review",)
    BINDINGS: ClassVar = bindings("keep", "reword", "discard", "keep_as_guard", "fix", "visit")
    LOADS_MORE = False
    _wanted = ""
    findings: list[Finding] | None = None
    _titles: Mapping[str, str] = {}  # of the pages that the items name

    @property
    def empty(self) -> str:
        return (
            "Checking the wiki…"
            if self.findings is None
            else "No proposals, and lint finds nothing."
        )

    def reload(self) -> None:
        def show(findings: list[Finding]) -> None:
            self.findings = findings
            Browser.reload(self)

        super().reload()
        self.app.jobs.load(self, lint.lint, show, "lint", _LINT_DELAY)

    def items(self, memory: Memory) -> Sequence[Item]:
        proposals = inbox.list_proposals(memory)
        findings = self.findings or []
        paths = {step.path for proposal in proposals for step in proposal.steps}
        paths |= {path for finding in findings for path in (finding.path, finding.other)}
        self._titles = {entry.path: entry.title for entry in memory.lookup.entries(paths)}
        return [*proposals, *findings]

    def _worded(self, item: Item) -> str:
        """A proposal's title or a finding's message, with titles for paths and local times."""
        if isinstance(item, Proposal):
            words = item.title
            paths = [step.path for step in item.steps]
        else:
            words = item.message
            paths = [item.other]
        for path in filter(self._titles.__contains__, paths):
            words = words.replace(path, f"“{self._titles[path]}”")
        return _STAMP.sub(lambda stamp: local_time(stamp[0]), words)

    def point_at(self, path: str) -> None:
        """Put the cursor on a proposal, now or when the list has come."""
        self._wanted = path
        self.label()

    def key(self, item: Item) -> Hashable:
        return item.path if isinstance(item, Proposal) else (item.path, item.rule, item.message)

    def label(self) -> None:
        if self._wanted and self.rows.point_at(self._wanted):
            self._wanted = ""
            self.on_rows_moved()
        proposals = sum(isinstance(item, Proposal) for item in self.rows.items)
        findings = counted(len(self.rows.items) - proposals, "finding")
        self.rows.border_title = f"{counted(proposals, 'proposal')} · {findings}"
        self.reader.border_title = (
            "Finding" if isinstance(self.rows.current, Finding) else "Proposal"
        )

    def row(self, item: Item, width: int) -> list[Content]:
        if isinstance(item, Finding):
            rule = plain(item.rule.replace("-", " "), WARN)
            return [
                plain(self._titles.get(item.path, item.path)),
                text.joined([rule, plain(self._worded(item), MUTED)]),
            ]
        kind = (
            plain("conflict", BAD)
            if item.conflicts or item.kind == "conflict"
            else plain(item.kind if item.is_page else "proposal", "$secondary")
        )
        return [plain(self._worded(item), "bold"), text.joined([kind, plain(item.agent, MUTED)])]

    def document(self, memory: Memory, item: Item) -> Document:
        if isinstance(item, Finding):
            return self._finding(memory, item)
        return (
            self._learned(memory, item)
            if item.is_page
            else _proposal(memory, item, self._worded(item))
        )

    def _learned(self, memory: Memory, proposal: Proposal) -> Document:
        page = page_at(memory, proposal.path)
        source = page and source_of(memory, page)

        def lines(width: int) -> Iterator[Content]:
            yield from wrapped(plain(proposal.title, HEADING), width)
            yield from block(proposal.reason, width, MUTED)
            if page:
                yield BLANK
                yield from text_lines(page.body, width)
            if source:
                yield BLANK
                yield from text.labelled(
                    [("From", text.page_link(source.title, source.path))], width
                )

        return lines

    def _finding(self, memory: Memory, finding: Finding) -> Document:
        pages = [
            page
            for path in (finding.path, finding.other)
            if path and (page := page_at(memory, path))
        ]
        key = Content.styled(f" {self.app.preferences.key('fix')} ", "bold reverse $primary")

        def lines(width: int) -> Iterator[Content]:
            yield plain(finding.rule.replace("-", " ").capitalize(), HEADING)
            yield from block(self._worded(finding), width)
            yield from wrapped(key + " " + plain(fixing.remedy(finding)), width)
            for page in pages:
                yield BLANK
                yield from wrapped(text.page_link(page.path, page.path), width)
                yield from wrapped(plain(page.title, "bold"), width)
                yield from text_lines(page.body, width)

        return lines

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        if action in ("keep", "discard"):
            return isinstance(self.rows.current, Proposal)
        current = self.rows.current
        is_learned = isinstance(current, Proposal) and current.is_page
        if action in ("reword", "keep_as_guard"):
            return is_learned
        if action in ("fix", "visit"):
            return isinstance(current, Finding) or (is_learned and action == "visit")
        return super().check_action(action, parameters)

    def action_keep(self) -> None:
        if isinstance(proposal := self.rows.current, Proposal):
            self.app.jobs.start(self.app, lambda: self._keep(proposal))

    async def _keep(self, proposal: Proposal) -> None:
        force = bool(proposal.conflicts and proposal.steps)
        why = f"{'; '.join(proposal.conflicts)}. Keeping the proposal overwrites that."
        if force and not await self.app.push_screen_wait(Ask("A conflict", why, {"yes": "Keep"})):
            return
        await self.app.change(lambda m: f"Kept: {inbox.keep(m, proposal.path, force).title}")

    def action_reword(self) -> None:
        if item := self.rows.current:
            self.app.jobs.start(self.app, lambda: shaping.reword(self.app, item.path))

    def action_keep_as_guard(self) -> None:
        if item := self.rows.current:
            self.app.jobs.start(self.app, lambda: shaping.make_guard(self.app, item.path))

    def action_discard(self) -> None:
        if isinstance(proposal := self.rows.current, Proposal):
            self.app.jobs.start(self.app, lambda: self._discard(proposal))

    async def _discard(self, proposal: Proposal) -> None:
        await self.app.change(lambda m: f"Discarded: {inbox.discard(m, proposal.path).title}")

    def action_fix(self) -> None:
        if isinstance(finding := self.rows.current, Finding):
            self.app.jobs.start(self.app, lambda: fixing.fix(self.app, finding))

    def action_visit(self) -> None:
        if self.rows.current:
            self.app.show_page(self.rows.current.path)


def _proposal(memory: Memory, proposal: Proposal, title: str) -> Document:
    pages = [page_at(memory, step.path) for step in proposal.steps]

    def lines(width: int) -> Iterator[Content]:
        yield from wrapped(plain(title, HEADING), width)
        yield from wrapped(
            plain(f"Proposed by {proposal.agent}, and not in force until kept", MUTED), width
        )
        yield from block(proposal.reason, width, "italic")
        yield from block("\n".join(f"! {why}" for why in proposal.conflicts), width, BAD)
        yield BLANK
        for step, page in zip(proposal.steps, pages, strict=True):
            old = page.text if page else None
            new = None if step.action == "delete" else old if step.text is None else step.text
            yield from file_diff(
                step.to or step.path, old, new, width, step.path if step.to else ""
            )

    return lines
