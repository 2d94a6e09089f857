"""What an agent is told when it starts, after compaction, and as a subagent."""

from lorewell.memory.admin.switches import is_on
from lorewell.memory.context import recall
from lorewell.memory.context.briefing_order import ranked
from lorewell.memory.context.recall import Recollection
from lorewell.memory.core.memory import Memory
from lorewell.memory.mail import handoffs, messages
from lorewell.memory.mail.handoffs import Handoff
from lorewell.memory.search.queries import count_pages
from lorewell.memory.search.reach import Reach
from lorewell.memory.sessions import endings
from lorewell.memory.sessions.injection_log import Given
from lorewell.memory.sessions.liveness import is_over
from lorewell.memory.text.agent_text import (
    MAX_HOOK_BYTES,
    MORE,
    WHOLE_BODY_CHARS,
    Budget,
    ago,
    entry_text,
    shortened,
)
from lorewell.memory.validity.staleness import cautions
from lorewell_indexer.wiki.page import Entry

_LEFT_OUT = "{:,} more {} left out. Find them with memory_search."
_CLOSING_CHARS = 70
_SMALLEST_ENTRY = 60
_MAX_TRIED = 50


def briefing(memory: Memory) -> str:
    """What an agent starting in the caller's folder would be told. Nothing is claimed."""
    return preview(memory).text


def preview(memory: Memory, prompt: str = "") -> Recollection:
    """The briefing, then what this prompt would recall after it. It leaves no trace."""
    if not is_on(memory):
        return Recollection()
    start = compose(memory, next(iter(handoffs.waiting(memory)), None), others=True)
    seen = frozenset(page.entry.path for page in start.pages)
    later = recall.presented(memory, recall.for_prompt(memory, prompt, seen) if prompt else [])
    return Recollection(
        "\n\n".join(filter(None, (start.text, later.text))), start.pages + later.pages
    )


def compose(
    memory: Memory, handoff: Handoff | None = None, others: bool = False, size: int = MAX_HOOK_BYTES
) -> Recollection:
    """The handoff, guidance, then as many whole entries as fit.

    With `others` and no handoff, it opens with a session here that has not left one yet.
    """
    budget = Budget(memory.config.briefing.max_chars, size, spare=_CLOSING_CHARS)
    if handoff:
        any(budget.add(handoffs.handoff_text(memory, handoff, share)) for share in budget.shares(6))
    covered = handoff.session if handoff else _add_unfinished(memory, budget) if others else ""
    if mail := messages.waiting(memory):
        noun = "1 message waits" if mail == 1 else f"{mail} messages wait"
        budget.add(f"{noun} for this project. Read with memory_message, action pop.")
    guidance, left_out = _add_guidance(memory, budget)
    pages = _add_pages(memory, budget, covered)
    left_out += count_pages(memory, Reach(unfiled=False, sessions=False))
    left_out -= sum(page.entry.type != "session" for page in pages)
    noun = "page was" if left_out == 1 else "pages were"
    closing = _LEFT_OUT.format(left_out, noun) if left_out > 0 and budget.chars >= 0 else ""
    return Recollection(budget.text(closing), guidance + pages)


def _add_unfinished(memory: Memory, budget: Budget) -> str:
    session = endings.unfinished(memory)
    if session is None or not (body := endings.standing(memory, session)):
        return ""
    state = "was cut short" if is_over(session, memory.now()) else "may still be running"
    when = ago(memory.now() - session.last)
    text = f"## A session of {session.agent} here, active {when}, {state}\n{body.strip()}"
    return session.id if budget.add(shortened(text, budget.shares(5)[0])) else ""


def _add_guidance(memory: Memory, budget: Budget) -> tuple[list[Given], int]:
    """The pages that were added, and how many found no room."""
    scopes = memory.scopes
    persona = scopes.persona(memory.persona) if memory.persona else None
    files = [
        s.file for s in (memory.project, persona, scopes.shared) if s and memory.can_see(s.file)
    ]
    bodies = {path: body.strip() for path, body in memory.lookup.bodies(files).items()}
    entries = [entry for entry in memory.lookup.entries(files) if bodies.get(entry.path)]
    added = []
    for entry in sorted(entries, key=lambda entry: files.index(entry.path)):
        title, body = f"## Guidance: {entry.title} ({entry.path})", bodies[entry.path]
        # Even long guidance leaves room for pages.
        limits = budget.shares(8)
        if any(budget.add(f"{title}\n{shortened(body, most, f' {MORE}')}") for most in limits):
            added.append(Given(entry, "briefing", "it is standing guidance"))
    return added, len(entries) - len(added)


def _add_pages(memory: Memory, budget: Budget, covered_session: str) -> list[Given]:
    def is_covered(entry: Entry) -> bool:
        own = entry.fields.text("session") if entry.type == "session" else ""
        return bool(own) and own == covered_session

    order = [pair for pair in ranked(memory) if not is_covered(pair[0])][:_MAX_TRIED]
    bodies = memory.lookup.bodies(entry.path for entry, _ in order)
    warnings = cautions(memory, [entry for entry, _ in order])
    added, has_skipped = [], False
    for entry, reason in order:
        is_summary = entry.type == "session" and not entry.pinned
        if budget.chars < _SMALLEST_ENTRY or (is_summary and has_skipped):
            break
        if entry.path not in bodies or not (memory.wiki.root / entry.path).exists():
            continue
        body, notes = bodies[entry.path], warnings.get(entry.path, [])
        whole = 0 if is_summary else WHOLE_BODY_CHARS
        if budget.add(entry_text(entry, body, "", whole, notes)):
            added.append(Given(entry, "briefing", reason))
        else:
            has_skipped = True
    return added
