"""Turns changes into proposals, which wait in the review inbox until a person decides."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from lorewell.memory.core import proposal_format
from lorewell.memory.core.proposal_format import Step, base_of
from lorewell.memory.core.scopes import PROMPTS, PROPOSALS, Scopes, holds_prompts, is_scope_file
from lorewell.memory.text.times import stamp_of
from lorewell_indexer.storage.draft import Draft
from lorewell_indexer.wiki.mounts import is_mounted
from lorewell_indexer.wiki.page import decode, parse_page
from lorewell_indexer.wiki.paths import slug

_NAME_CHARS = 50


@dataclass(frozen=True)
class Proposer:
    """Files proposals in a draft. Each method returns the proposal's path."""

    scopes: Scopes
    redact: Callable[[str], str]
    session: str

    def hold(self, draft: Draft) -> str:
        """Put a proposal in the draft in place of its changes to pages, if it has any."""
        changes = draft.changes()
        note = draft.note
        held = {path for path, pair in changes.items() if self._needs_review(path, *pair)}
        moves = {old: new for old, new in note.moves.items() if old in held or new in held}
        steps = []
        for path in sorted((held - {*moves.values()}) | moves.keys()):
            before = draft.before[path]
            after = draft.after[moves.get(path, path)]
            action = "add" if before is None else "delete" if after is None else "change"
            text = None if after is None or after == before else decode(after)
            action = "move" if path in moves else action
            steps.append(Step(action, path, base_of(before), text, moves.get(path, "")))
        if not steps:
            return ""
        for path in {*held, *moves, *moves.values()}:
            del draft.after[path]
        note.moves = {old: new for old, new in note.moves.items() if old not in moves}
        filed = self.propose(draft, steps, note.summary, reason=note.reason)
        note.summary = f"Propose: {note.summary}"
        return filed

    def file_conflict(self, draft: Draft, path: str, losing: str | None, reason: str) -> str:
        """File the version of a page that did not prevail. Keeping it swaps the loser in.

        Put the winner in the draft first. `losing` is a whole file, or None for a deletion.
        """
        base = base_of(draft.read(path))
        action = "delete" if losing is None else "change" if base else "add"
        steps = [Step(action, path, base, losing)]
        return self.propose(draft, steps, f"Conflict in {path}", "conflict", reason)

    def propose(
        self,
        draft: Draft,
        steps: Sequence[Step],
        title: str,
        kind: str = "change",
        reason: str = "",
        agent: str = "",
    ) -> str:
        """Write a proposal in the most private scope that its steps touch, to reveal nothing."""
        folders = [self._scope_folder(draft, p) for s in steps for p in (s.path, s.to) if p]
        folder = min(folders, key=lambda f: (not f.startswith("personas/"), not f))
        name = proposal_format.proposal_id(steps)
        title = " ".join(self.redact(title).split())
        path = f"{folder}/{PROPOSALS}/{slug(title)[:_NAME_CHARS].rstrip('-')}-{name}.md".lstrip("/")
        fields = {"id": name, "title": title, "type": "proposal", "kind": kind}
        fields |= {"agent": agent or draft.note.actor, "session": self.session}
        fields |= {"created": stamp_of(draft.note.time), "reason": self.redact(reason)}
        if not draft.exists(path):
            draft.write(path, proposal_format.render(fields, steps))
        return path

    def _needs_review(self, path: str, before: bytes | None, after: bytes | None) -> bool:
        if is_scope_file(path) and after is not None:
            # Making a scope is bookkeeping, but its body is guidance that every session gets.
            old = parse_page(path, before or b"")
            new = parse_page(path, after)
            return new.body.strip() != old.body.strip()
        return not holds_prompts(path) and self.scopes.place(path).special in ("", PROMPTS)

    def _scope_folder(self, draft: Draft, path: str) -> str:
        if is_mounted(path):  # No proposal is left in a checkout.
            return ""
        made = (
            p.rpartition("/")[0] for p, data in draft.after.items() if data and is_scope_file(p)
        )
        scope = self.scopes.place(path).scope
        return scope.folder if scope else next((f for f in made if path.startswith(f"{f}/")), "")
