"""The tools for feedback, messages and tidying. None of them can approve a proposal."""

import json
from dataclasses import asdict
from typing import Literal

from lorewell.mcp.arguments import Names, in_project
from lorewell.mcp.tool import Tool
from lorewell.memory.changes import inbox
from lorewell.memory.core.memory import Memory
from lorewell.memory.mail import messages
from lorewell.memory.pages import feedback, merges, removal, updates
from lorewell.memory.search import keywords, similar
from lorewell.memory.search.reach import Reach
from lorewell.memory.search.refs import resolve
from lorewell.memory.sessions import related_pages
from lorewell.memory.text.agent_text import wrapped
from lorewell.memory.upkeep import lint, statistics, sweeper
from lorewell_indexer.errors import Invalid
from lorewell_indexer.storage.draft import Outcome

_MAX_LINES = 40
_PREVIEW_CHARS = 100
Chore = Literal[
    "lint", "stats", "recent", "similar", "keywords", "suggest", "inbox",
    "merge", "resolve", "confirm", "promote", "restore", "sweep", "consolidate",
]  # fmt: skip


def memory_feedback(
    memory: Memory,
    ref: str,
    verdict: Literal["helpful", "not_helpful", "stale", "wrong"],
    reason: str = "",
    project: str = "",
) -> str:
    """Say how a page served you. stale and wrong flag it."""
    given = feedback.give(in_project(memory, project), ref, verdict, reason)
    recorded = f"Recorded {given.verdict} for {given.path}."
    return f"{recorded} It is flagged." if given.flagged else recorded


def memory_message(
    memory: Memory,
    action: Literal["send", "list", "pop", "cancel"],
    to: str = "",
    body: str = "",
    subject: str = "",
    id: str = "",
    box: Literal["inbox", "outbox"] = "inbox",
    all: bool = False,
    project: str = "",
) -> str:
    """Requests between projects. send: `body` to the existing project `to`. list: look at a
    `box`. pop: claim the oldest, or `id`. cancel: your `id`, or `all`. `project` is your own."""
    memory = in_project(memory, project)
    if action == "send":
        sent = messages.send(memory, to, body, subject)
        return f"Sent message {sent.id} to {sent.to}."
    if action == "pop":
        popped = messages.pop(memory, id)
        return messages.presented(popped) if popped else "No message is waiting."
    if action == "cancel":
        if bool(id) == all:
            raise Invalid("Give the message's `id`, or else `all`.")
        return f"Cancelled: {', '.join(m.id for m in messages.cancel(memory, id)) or 'none'}."
    found = messages.inbox(memory) if box == "inbox" else messages.outbox(memory)
    return _listed(
        f"in the {box}",
        [
            f"{m.id} from {m.sender or m.agent} to {m.to}: {(m.subject or m.body)[:_PREVIEW_CHARS]}"
            for m in found
        ],
    )


def memory_maintain(
    memory: Memory,
    action: Chore,
    ref: str = "",
    refs: Names | None = None,
    revisions: Names | None = None,
    title: str = "",
    body: str | None = None,
    tag: str = "",
    apply: bool = False,
    again: bool = False,
    project: str = "",
) -> str:
    """Reports: lint, stats, recent, similar and keywords (of `ref`),
    suggest (merges, by `tag`), inbox (proposals). Changes: merge `refs` into
    the first, given their `revisions` and any new `title` and `body`; resolve `refs`
    [winner, loser]; confirm `ref` once checked; promote `ref` (kept for
    good); restore `ref` from the archive. sweep (archives expired pages) and lint
    change nothing without `apply`. consolidate: gives this session (or `ref`) for
    you to save its lessons; with `apply` the user's LLM does it,
    `again` if it has before."""
    memory = in_project(memory, project)
    pages = refs or []
    match action:
        case "lint":
            return _lint(memory, project, apply)
        case "sweep":
            swept = sweeper.sweep(memory, dry_run=not apply)
            lines = [f"{fate}: {path}" for fate, paths in swept.by_fate.items() for path in paths]
            return _unless_held(
                swept.outcome, _listed("swept" if apply else "to sweep with `apply`", lines)
            )
        case "consolidate":
            return _consolidate(memory, ref, apply, again)
        case "merge":
            if len(revisions or []) != len(pages) or not all(revisions or []):
                raise Invalid("Give `refs`, and in `revisions` the revision that you read of each.")
            seen = dict(zip(pages, revisions or [], strict=True))
            saved = merges.merge(memory, pages, title=title, body=body, revisions=seen)
        case "resolve":
            if len(pages) != 2:
                raise Invalid("Give `refs` as [winner, loser].")
            with memory.change() as draft:
                for page, revision in zip(pages, revisions or (), strict=False):
                    updates.checked_page(draft, resolve(memory, page), revision)
                saved = merges.resolve(memory, pages[0], pages[1])
        case "confirm":
            saved = feedback.confirm(memory, ref)
        case "promote":
            saved = sweeper.promote(memory, ref)
        case "restore":
            plan = removal.restore(memory, [ref])
            return _unless_held(plan.outcome, f"Restored {', '.join(plan.moves.values())}.")
        case _:
            return _report(memory, action, ref, tag, project)
    return _unless_held(
        saved.outcome, f"Done: {saved.title} ({saved.path}), revision {saved.revision}."
    )


def _lint(memory: Memory, project: str, apply: bool) -> str:
    findings = lint.lint(memory, project)
    fixed = []
    done = ""
    if apply and any(finding.fix for finding in findings):
        with memory.change() as draft:
            fixed = lint.fix(memory, findings)
        done = _unless_held(draft.outcome, f"Fixed {len(fixed)}.") + "\n"
    lines = [f"{f.path} [{f.rule}] {f.message}" for f in findings if f not in fixed]
    return done + _listed(f"found {lint.summary(findings)}", lines)


def _consolidate(memory: Memory, session: str, apply: bool, again: bool) -> str:
    if not (apply and memory.config.llm.provider):
        return related_pages.handed_over(memory, session)
    from lorewell.llm.consolidating import consolidate

    return wrapped("\n".join(consolidate(memory, session, again=again).lines()))


def _report(memory: Memory, action: Chore, ref: str, tag: str, project: str) -> str:
    match action:
        case "stats":
            return wrapped(json.dumps(asdict(statistics.statistics(memory, project))))
        case "keywords":
            return wrapped(", ".join(keywords.keywords(memory, ref)))
        case "recent":
            entries = statistics.recent(memory, Reach(tags=(tag,) if tag else ()))
            return _listed("recent", [f"{entry.title} ({entry.path})" for entry in entries])
        case "similar":
            lines = [
                f"{s.entry.title} ({s.entry.path}), {s.score:.2f} by {s.by}"
                for s in similar.similar(memory, ref)
            ]
            return _listed("similar", lines)
        case "suggest":
            lines = [
                f"{s.reason}: " + ", ".join(f"{p} (revision {r})" for p, r in s.revisions.items())
                for s in merges.suggestions(memory, project, tag)
            ]
            return _listed("merges to consider", lines)
    lines = [f"{p.id}: {p.title}" for p in inbox.list_proposals(memory)]
    return _listed("waiting for the user to review", lines)


def _unless_held(outcome: Outcome, done: str) -> str:
    held = "Proposed. Nothing changes until the user keeps it in their review inbox."
    return held if outcome.proposal else done


def _listed(what: str, lines: list[str]) -> str:
    more = f", of which the first {_MAX_LINES}" if len(lines) > _MAX_LINES else ""
    text = "\n".join(" ".join(line.split()) for line in lines[:_MAX_LINES])
    return f"{len(lines)} {what}{more}:\n{wrapped(text)}" if lines else f"0 {what}."


_MESSAGE_ACTIONS = {
    **dict.fromkeys(("to", "body", "subject"), ("send",)),
    "id": ("pop", "cancel"),
    "box": ("list",),
    "all": ("cancel", "list"),
}
_CHORES = {
    "ref": ("similar", "keywords", "confirm", "promote", "restore", "consolidate"),
    "refs": ("merge", "resolve"),
    "revisions": ("merge", "resolve"),
    "title": ("merge",),
    "body": ("merge",),
    "again": ("consolidate",),
    "tag": ("suggest", "recent"),
}
_REPORTS = ("lint", "stats", "recent", "similar", "keywords", "suggest", "inbox", "sweep")
TOOLS = (
    Tool(memory_feedback, destructive=False),
    Tool(memory_message, actions_using=_MESSAGE_ACTIONS, reports=("list",)),
    Tool(memory_maintain, actions_using=_CHORES, reports=_REPORTS),
)
