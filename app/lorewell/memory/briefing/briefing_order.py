"""Ranks pages for a briefing, where there is no query to rank them by."""

import math
import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from lorewell.memory.core.authorship import UNCONFIRMED, is_users_rule
from lorewell.memory.core.identity import is_too_broad
from lorewell.memory.core.memory import Memory
from lorewell.memory.core.team_pages.other_tools import ALWAYS, APPLIES
from lorewell.memory.recall.catch_up import is_our_session
from lorewell.memory.recall.withheld import pushable
from lorewell.memory.search.reach import Reach
from lorewell.memory.text.agent_text import has_age
from lorewell.memory.validity.usage import Use, effective_priority, uses
from lorewell_indexer.wiki.mounts import is_mounted
from lorewell_indexer.wiki.page import Entry
from lorewell_indexer.wiki.paths import stem

_TYPES = {
    **dict.fromkeys(("rule", "preference", "feedback"), 1.0),
    **dict.fromkeys(("blocker", "gotcha", "decision"), 0.85),
    **dict.fromkeys(("abandoned", "issue", "procedure"), 0.7),
    **dict.fromkeys(("fact", "learning", "discovery", "pattern"), 0.55),
    "reference": 0.1,
}
_OTHER_TYPE = 0.4
_OTHER_PACKAGE = -1.0
_BASES = {"human": 1.0, "observed": 0.7, "derived": 0.3}
_WEIGHTS = {"type": 0.35, "recency": 0.2, "basis": 0.1, "use": 0.1, "nearness": 0.15}
_OWN_RULE = 0.2  # so that no number of newer quotations and notes can crowd one out
_ALWAYS = 0.15  # for a rule file whose own tool gives it with every request
_PRIORITY_STEP = 0.08
_FLAG_PENALTY = 0.3
_SALIENCE = 0.2
_HALF_LIFE_SECONDS = 30 * 86_400
_STANDING = tuple(name for name, weight in _TYPES.items() if weight >= 0.85)
# Of a large wiki, only this many of each promising kind are weighed.
_CANDIDATES = 80
_SESSIONS = 30
# Documents are the plain pages in folders that a team has Lorewell read, such as a manual.
_QUOTAS = {"own": 50, "team": 20, "documents": 3}


def ranked(memory: Memory) -> list[tuple[Entry, str]]:
    """Return the pinned pages, then the other curated ones by score, each with its reason."""
    favoured = frozenset(
        memory.lookup.having(["priority", APPLIES], ALWAYS, *map(str, range(6, 11)))
    )
    pools = (
        Reach(unfiled=False, sessions=False),
        Reach(unfiled=False, sessions=False, only=favoured),
        Reach(unfiled=False, sessions=False, types=_STANDING),
        Reach(pinned=True),
    )
    # However many pages a team has, the user's own are weighed too.
    sides = [replace(reach, team=False) for reach in pools]
    sides += [replace(reach, own=False) for reach in pools] if memory.team else []
    entries = {e.path: e for reach in sides for e in _latest(memory, reach, _CANDIDATES)}
    used = uses(memory, entries.values())
    near = _Nearness(memory)
    now = memory.now()
    scores = {path: _score(e, used[path], near(e), now) for path, e in entries.items()}
    # One that applies to some files or tasks comes with those, and is only listed here.
    order = [e for e in entries.values() if e.pinned or e.fields.text(APPLIES) in ("", ALWAYS)]
    order.sort(key=lambda e: (not e.pinned, -scores[e.path], e.path))
    # A team's decision records are numbered, and many give no date.
    places = [at for at, entry in enumerate(order) if _is_record(memory, entry)]
    newest = sorted((order[at] for at in places), key=_number, reverse=True)
    for at, entry in zip(places, newest, strict=True):
        order[at] = entry
    order = list(_within_quotas(memory, order))
    return [(e, "it is pinned" if e.pinned else f"it scores {scores[e.path]:.2f}") for e in order]


def _is_record(memory: Memory, entry: Entry) -> bool:
    is_read = memory.team and memory.team.only_reads(entry.path)
    return bool(is_read and entry.type == "decision" and not entry.pinned)


def _number(entry: Entry) -> list[int]:
    return [int(digits[:12]) for digits in re.findall(r"\d+", stem(entry.path))]


def _within_quotas(memory: Memory, order: list[Entry]) -> Iterator[Entry]:
    taken = Counter[str]()
    team = memory.team
    for entry in order:
        kind = "team" if is_mounted(entry.path) else "own"
        is_plain = type_weight(entry) <= _OTHER_TYPE and not entry.pinned
        kind = "documents" if team and is_plain and team.only_reads(entry.path) else kind
        taken[kind] += 1
        if taken[kind] <= _QUOTAS[kind]:
            yield entry


def latest_session(memory: Memory) -> list[tuple[Entry, str]]:
    """The last session here, if any. Older ones are recalled when the work turns to them."""
    recent = _latest(memory, Reach(unfiled=False, types=("session",)), _SESSIONS)
    ours = [entry for entry in recent if is_our_session(memory, entry) and not entry.pinned]
    ours.sort(key=lambda entry: (entry.updated, entry.modified), reverse=True)
    return [(entry, "it is the last session") for entry in ours[:1]]


def _latest(memory: Memory, reach: Reach, limit: int) -> list[Entry]:
    within = pushable(memory, reach)
    return memory.wiki.derived(
        ("latest", within, limit),
        lambda: memory.lookup.listing(within, "recent", limit),
        of_notes=not reach.sessions,
    )


def type_weight(entry: Entry) -> float:
    return _TYPES.get(entry.type, _OTHER_TYPE)


def _score(entry: Entry, use: Use, nearness: float, now: float) -> float:
    fields = entry.fields
    age = max(0, now - entry.updated) if has_age(entry) else _HALF_LIFE_SECONDS
    parts = {
        "type": type_weight(entry),
        "recency": 0.5 ** (age / _HALF_LIFE_SECONDS),
        "basis": _BASES.get(fields.word("basis"), 0.3),
        "use": min(1, math.log10(1 + use.count)),
        "nearness": nearness,
    }
    score = sum(_WEIGHTS[name] * part for name, part in parts.items())
    is_confirmed = UNCONFIRMED not in fields and is_users_rule(entry, "")
    score += _OWN_RULE * is_confirmed + _ALWAYS * (fields.text(APPLIES) == ALWAYS)
    score += _PRIORITY_STEP * (effective_priority(entry, use) - 5)
    return score + _SALIENCE * (use.salience - 1) - _FLAG_PENALTY * bool(fields.text("flag"))


class _Nearness:
    """Scores how near the caller a page was written: folder, checkout, remote or parent folder."""

    def __init__(self, memory: Memory) -> None:
        self._memory = memory
        self._scopes = memory.scopes
        self._known: dict[tuple[str, str, bool], float] = {}

    def __call__(self, entry: Entry) -> float:
        scope = self._scopes.place(entry.path).scope
        fields = entry.fields
        key = (fields.text("folder"), fields.text("remote"), bool(scope and scope.project))
        if key not in self._known:
            self._known[key] = self._measure(*key)
        return self._known[key]

    def _measure(self, written: str, remote: str, in_project: bool) -> float:
        identity = self._memory.identity
        here = Path(self._memory.caller.cwd)
        there = Path(written)
        if identity is None or not there.is_absolute():
            return 0.5 * in_project
        in_checkout = identity.checkout is not None and there.is_relative_to(identity.checkout)
        # The home and the folders directly in it, such as ~/code, hold unrelated work.
        tells = in_checkout or not is_too_broad(there.parent)
        if tells and there == here:
            return 1.0
        if in_checkout:
            # What was learned in `services/api` says little in `apps/web`.
            is_on_the_way = here.is_relative_to(there) or there.is_relative_to(here)
            return 0.8 if is_on_the_way else _OTHER_PACKAGE
        if remote and remote == identity.remote:
            return 0.6
        return max(0.5 * in_project, (0.3 if tells and here.is_relative_to(there) else 0))
