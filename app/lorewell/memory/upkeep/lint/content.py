"""Lints what the filed pages say: whether it is true, said once, short and well placed."""

from collections import Counter
from collections.abc import Iterator, Sequence

from lorewell.memory.core.memory import Memory
from lorewell.memory.search.contradictions.pairs import all_contradictions
from lorewell.memory.search.duplicates import find_twins
from lorewell.memory.upkeep.lint.findings import Finding
from lorewell.memory.validity import staleness, tiers, usage
from lorewell_indexer.index.lookup import Filter
from lorewell_indexer.wiki.page import Entry

_STANDING_TYPES = ("rule", "preference", "feedback")
_DURABLE_USES = 10
_DURABLE_DAYS = 30
_SUGGESTED_PER_SCOPE = 5  # An instruction file has to stay short.


def check_truth(memory: Memory, entries: Sequence[Entry]) -> Iterator[Finding]:
    staleness.refresh(memory)
    advice = "Correct it, archive it, or run `lorewell confirm` if it holds."
    for path, verdict in staleness.stale_pages(memory, entries).items():
        yield Finding(path, "stale", f"{verdict}. {advice}")
    for entry in entries:
        if flag := entry.fields.text("flag"):
            yield Finding(entry.path, "flagged", f"It was flagged as {flag}. {advice}")
        if staleness.is_overdue(entry, memory.now()):
            due = entry.fields.text("check_until")
            yield Finding(entry.path, "check-due", f"It was to be checked by {due}. {advice}")


def check_twins(memory: Memory, entries: Sequence[Entry]) -> Iterator[Finding]:
    for twins in find_twins(memory, entries):
        path = twins.newer.path
        other = twins.older.path
        message = f"It says much the same as {other}. See `lorewell merge`."
        yield Finding(path, "near-duplicate", message, other)
    for pair in all_contradictions(memory, entries):
        message = (
            f"It may contradict {pair.older.path}: {pair.why}. Run `lorewell resolve "
            "WINNER LOSER`, or `lorewell link` them if both hold."
        )
        yield Finding(pair.newer.path, "likely-contradiction", message, pair.older.path)


def check_sizes(memory: Memory, entries: Sequence[Entry]) -> Iterator[Finding]:
    limits = memory.config.lint
    sizes = memory.lookup.sizes(Filter())
    notes = [entry for entry in entries if entry.type != "session"]
    for entry in notes:
        if 0 < limits.max_entry_chars < (size := sizes.get(entry.path, 0)):
            message = (
                f"It has {size:,} characters, over {limits.max_entry_chars:,}. Split or trim it."
            )
            yield Finding(entry.path, "overlong", message)
    for scope, count in Counter(memory.scopes.place(e.path).scope for e in notes).items():
        if scope and 0 < limits.max_scope_pages < count:
            message = (
                f"The scope {scope.label} has {count:,} pages, over {limits.max_scope_pages:,}. "
                "See `lorewell merge --suggest`."
            )
            yield Finding(scope.file or scope.folder, "overfull", message)


def check_rules(memory: Memory, entries: Sequence[Entry]) -> Iterator[Finding]:
    """Suggest moving lasting rules to CLAUDE.md or AGENTS.md, which the host always reads."""
    standing = [entry for entry in entries if entry.type in _STANDING_TYPES]
    used = usage.uses(memory, standing)
    now = memory.now()
    suggested: Counter[object] = Counter()
    for entry in sorted(standing, key=lambda e: (-used[e.path].count, not e.pinned, e.updated)):
        use = used[entry.path]
        days = int((now - entry.updated) / 86_400)
        lasts = tiers.end_of(entry, use, memory.config.lifetime) == tiers.NEVER
        if not lasts or entry.fields.get("flag") or use.salience < 1:
            continue
        if use.count >= _DURABLE_USES:
            why = f"been used {use.count} times"
        elif days >= _DURABLE_DAYS and (entry.type == "rule" or entry.pinned):
            why = f"stood for {days} days"
        else:
            continue
        message = f"It has {why}. Consider putting it in CLAUDE.md or AGENTS.md."
        suggested[scope := memory.scopes.place(entry.path).scope] += 1
        if suggested[scope] <= _SUGGESTED_PER_SCOPE:
            yield Finding(entry.path, "durable-rule", message)
