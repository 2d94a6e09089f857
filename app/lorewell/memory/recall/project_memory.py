"""Collects an overview of a project: current work, pages that wait, rules and decisions."""

from dataclasses import dataclass, replace

from lorewell.memory.changes import inbox
from lorewell.memory.core.authorship import APPROVED, RULE_TYPES
from lorewell.memory.core.memory import Memory
from lorewell.memory.mail import handoffs
from lorewell.memory.search import queries
from lorewell.memory.search.reach import Reach
from lorewell_indexer.wiki.fields import TRUE_WORDS
from lorewell_indexer.wiki.page import Entry

_HANDOFFS = 2
_NOTES = Reach(unfiled=False, sessions=False)


@dataclass(frozen=True)
class ProjectMemory:
    work: list[Entry]  # the handoffs that wait or, with none, the last session
    waiting: list[Entry]
    rules: list[Entry]  # standing guidance, then guards, then the rest
    decisions: list[Entry]


def project_memory(memory: Memory, limit: int) -> ProjectMemory | None:
    """Collect the overview of the caller's project. None outside a project.

    It holds at most `limit` rules and as many decisions, newest first.
    """
    if not (memory.project or memory.team):
        return None
    waiting = _waiting(memory)
    reach = replace(_NOTES, without=frozenset(entry.path for entry in waiting))
    rules = _guidance(memory) + _rules(memory, reach, limit)
    reach = replace(reach, types=("decision",), without=reach.without | {e.path for e in rules})
    return ProjectMemory(_work(memory), waiting, rules, queries.list_pages(memory, reach, limit))


def _work(memory: Memory) -> list[Entry]:
    paths = [handoff.path for handoff in handoffs.list_handoffs(memory)[:_HANDOFFS]]
    if paths or memory.project is None:
        return sorted(memory.lookup.entries(paths), key=lambda entry: -entry.created)
    folder = f"{memory.project.folder}/sessions"
    return queries.list_pages(memory, Reach(folder=folder, team=False), 1)


def _waiting(memory: Memory) -> list[Entry]:
    def is_here(path: str) -> bool:
        scope = memory.scopes.place(path).scope
        return scope is None or not scope.project or scope == memory.project

    entries = memory.lookup.entries(filter(is_here, inbox.waiting_paths(memory)))
    return sorted(entries, key=lambda entry: -entry.created)


def _guidance(memory: Memory) -> list[Entry]:
    scopes = (memory.project, memory.scopes.by_folder.get("global"))
    files = [scope.file for scope in scopes if scope]
    bodies = memory.lookup.bodies(files)
    return [
        e for file in files if bodies.get(file, "").strip() for e in memory.lookup.entries([file])
    ]


def _rules(memory: Memory, reach: Reach, limit: int) -> list[Entry]:
    def flagged(key: str) -> Reach:
        return replace(reach, only=frozenset(memory.lookup.having([key], *TRUE_WORDS)))

    kinds = (
        flagged("guard"),
        replace(reach, types=RULE_TYPES),
        replace(flagged(APPROVED), types=("fact",)),
    )
    found = {e.path: e for kind in kinds for e in queries.list_pages(memory, kind, limit)}
    return list(found.values())[:limit]
