"""Finds what is broken, untrue or untidy. Looking changes no page."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import replace

from lorewell.memory.core.index_jobs import team_problems
from lorewell.memory.core.memory import Memory
from lorewell.memory.core.scopes import is_scope_file
from lorewell.memory.search.reach import Reach, filter_for, superseded
from lorewell.memory.upkeep.lint import content, files, links
from lorewell.memory.upkeep.lint.findings import Finding as Finding
from lorewell.memory.validity.expiry import expired
from lorewell_indexer.errors import Invalid, NotFound
from lorewell_indexer.index.lookup import Filter
from lorewell_indexer.wiki.mounts import is_mounted

# Gravest first.
RULES = (
    *("unreadable", "broken-header", "bad-value", "duplicate-id", "broken-link", "contradiction"),
    *("flagged", "stale", "check-due", "likely-contradiction", "near-duplicate", "overlong"),
    *("overfull", "durable-rule"),
)


def lint(memory: Memory, project: str = "") -> list[Finding]:
    """Lint all the pages that the caller may see, or one project's. The archive is left out."""
    reach = Reach(all=True, project=project, shared=not project, unfiled=not project)
    entries = memory.lookup.listing(Filter(filter_for(memory, reach).folders), "path")
    retired = expired(memory) | superseded(memory)
    scopes = memory.scopes
    live = [
        entry
        for entry in entries
        if scopes.place(entry.path).is_filed
        and not (entry.path in retired or entry.problem or is_scope_file(entry.path))
    ]
    own = [entry for entry in live if not is_mounted(entry.path)]
    editable = [e for e in live if not (memory.team and memory.team.only_reads(e.path))]
    found = [
        *files.check_files(memory, entries),
        *links.check_links(memory, entries, {entry.path for entry in live}),
        *content.check_truth(memory, live),
        *content.check_sizes(memory, own),
        *content.check_rules(memory, own),
    ]
    declared = {frozenset((f.path, f.other)) for f in found if f.rule == "contradiction"}
    found += (
        f
        for f in content.check_twins(memory, editable)
        if frozenset((f.path, f.other)) not in declared
    )
    listed = {entry.path for entry in entries}
    found += (
        Finding(p.path, "unreadable", f"{p.message[0].upper()}{p.message[1:].rstrip('.')}.")
        for p in (() if project else team_problems(memory))
        if p.path not in listed
    )
    found = [replace(f, fix=None) if is_mounted(f.path) else f for f in found]  # They are not ours.
    return sorted(found, key=lambda f: (RULES.index(f.rule), f.path, f.message))


def about(path: str, findings: Iterable[Finding]) -> list[Finding]:
    """Return the findings that concern one page or, with no path, all."""
    return [finding for finding in findings if not path or path in (finding.path, finding.other)]


def summary(findings: Iterable[Finding]) -> dict[str, int]:
    return dict(Counter(finding.rule for finding in findings))


def fix(memory: Memory, findings: Sequence[Finding]) -> list[Finding]:
    """Apply the fixes that these findings have, as one change, and return those now fixed."""
    fixed: list[Finding] = []
    if not any(finding.fix for finding in findings):
        return fixed
    with memory.change() as draft:
        for finding in findings:
            try:
                if finding.fix:
                    finding.fix.apply(draft)
                    fixed.append(finding)
            except (Invalid, NotFound):  # Gone, or not safely editable: the next lint says so.
                continue
        draft.describe(f"Fix {len(fixed)} of lint's findings")
    return fixed
