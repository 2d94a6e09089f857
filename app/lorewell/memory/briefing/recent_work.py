"""Builds the briefing's "Recent work" section, which needs no prompt."""

from collections import Counter

from lorewell.memory.core.memory import Memory
from lorewell.memory.recall import ties
from lorewell.memory.recall.likely_files import existing, recent_votes
from lorewell.memory.recall.recall import Told
from lorewell.memory.recall.records import sources_of
from lorewell.memory.sessions.capture_policy import Policy
from lorewell.memory.sessions.injection_log import Given
from lorewell.memory.sessions.session_pages import CHANGED, undated

_SESSIONS = 4
_FILES = 8


def recent_work(memory: Memory, told_of: frozenset[str]) -> Told | None:
    """The last sessions that changed files, this branch's first, and the files most changed."""
    sources = sources_of(memory) if memory.project else []
    lines = []
    given = []
    for source in (source for source in sources if source.kind == "session"):
        on_branch = ties.on_branch(memory, source)
        worked = {
            entry.path: entry for entry in on_branch + source.recent() if CHANGED in entry.fields
        }
        for entry in [entry for path, entry in worked.items() if path not in told_of][:_SESSIONS]:
            where = ", on this branch" if entry in on_branch else ""
            lines.append(f"- {undated(entry.title)} ({entry.path}{where})")
            given.append(Given(entry, "listed", "it is recent work"))
    scores = Counter[str]()
    for source in sources:
        scores.update(recent_votes(memory, source))
    if not lines:
        return None
    if files := existing(
        memory, Policy(memory).root, (file for file, _ in scores.most_common()), _FILES
    ):
        lines.append(f"Most changed lately: {', '.join(files)}")
    return Told("\n".join(["## Recent work", *lines]), given)
