"""Builds the briefing that an agent gets at its start, after compaction, and as a subagent."""

from collections.abc import Callable

from lorewell.memory.admin.neighbours import neighbours_notice
from lorewell.memory.admin.switches import is_on
from lorewell.memory.briefing import briefing_index
from lorewell.memory.briefing.briefing_order import latest_session, ranked
from lorewell.memory.briefing.recent_work import recent_work
from lorewell.memory.core.memory import Memory
from lorewell.memory.learning import instructions
from lorewell.memory.mail import handoffs, messages
from lorewell.memory.mail.handoffs import Handoff
from lorewell.memory.recall import past_work, recall
from lorewell.memory.recall.recall import Recollection
from lorewell.memory.recall.wrappers import Wrappers
from lorewell.memory.repo_history.commit_index import follow_history
from lorewell.memory.search.contradictions.pairs import newer_first
from lorewell.memory.search.retrieval import cautions
from lorewell.memory.sessions import endings, session_pages, session_store, visits
from lorewell.memory.sessions.capture_policy import Policy
from lorewell.memory.sessions.injection_log import Given
from lorewell.memory.sessions.liveness import is_over
from lorewell.memory.sessions.prompts import without_host_text
from lorewell.memory.sessions.work_state import work_state
from lorewell.memory.text.agent_text import (
    MAX_HOOK_BYTES,
    MORE,
    WHOLE_BODY_CHARS,
    ago,
    entry_text,
    shortened,
)
from lorewell.memory.text.budget import Budget
from lorewell_indexer.wiki.mounts import is_mounted
from lorewell_indexer.wiki.page import Entry

STANDING = "it is where the work stands"  # why a session is logged, though its page is not shown
_SMALLEST_ENTRY = 60
_INSTRUCTIONS = 5


def briefing(memory: Memory) -> str:
    """Return the briefing for the caller's folder, without claiming a handoff."""
    return preview(memory).text


def preview(memory: Memory, prompt: str = "") -> Recollection:
    """Return the briefing and what this prompt would recall after it, recording nothing."""
    if not is_on(memory):
        return Recollection()
    start = compose(memory, next(iter(handoffs.waiting(memory)), None), others=True)
    listed = frozenset(page.entry.path for page in start.pages if page.trigger == "listed")
    whole = [page for page in start.pages if page.trigger != "listed"]
    seen = frozenset(page.entry.path for page in whole)
    later = _for_first_prompt(memory, prompt, seen, listed)
    return Recollection("\n\n".join(filter(None, (start.text, later.text))), whole + later.pages)


def _for_first_prompt(
    memory: Memory, prompt: str, seen: frozenset[str], listed: frozenset[str]
) -> Recollection:
    if not (prompt := without_host_text(prompt)):
        return Recollection()
    follow_history(memory)  # A session's start would have.
    pages = recall.for_prompt(memory, prompt, seen, heard_of=listed)
    known = past_work.Known(named=seen, listed=listed)
    past = past_work.on_prompt(memory, prompt, Policy(memory).root, known, is_first=True)
    return recall.presented(memory, pages, past=past)


def compose(
    memory: Memory,
    handoff: Handoff | None = None,
    others: bool = False,
    size: int = MAX_HOOK_BYTES,
    own_state: bool = False,
) -> Recollection:
    """Put together where work stands, guidance, as many whole entries as fit, and an index.

    With `others` and no handoff, it opens with a session here that has not left one yet.
    With `own_state`, it opens with the caller's own session, which has just been compacted.
    """
    most = min(memory.config.briefing.max_chars, size)
    budget = Budget(most, size, spare=min(most // 3, briefing_index.room_wanted(memory)))
    standing = _add_own_state(memory, budget) if own_state else ""
    if handoff and not standing:
        _add_handoff(memory, budget, handoff)
        standing = handoff.session
    elif others and not standing:
        standing = _add_unfinished(memory, budget)
    for other in handoffs.waiting(memory, elsewhere=True)[:1] if others else ():
        if not other.automatic:
            budget.add(f"Handoff {other.id} waits for a session on the branch {other.branch}.")
    if notice := neighbours_notice(memory):
        budget.add(notice)
    _add_mail(memory, budget)
    guidance = _add_guidance(memory, budget)
    pages = _add_pages(memory, budget, last_session=not standing)
    budget.release()
    shown = {page.entry.path for page in pages if page.entry.type != "session"}
    listed = briefing_index.add_index(memory, budget, shown)
    # A session that is told of here needs no line of its own later.
    if told_of := session_pages.page_of(memory, standing) if standing else None:
        pages.insert(0, Given(told_of, "briefing", STANDING))
    recent = recent_work(memory, frozenset(page.entry.path for page in pages)) if others else None
    if recent and budget.add(recent.text):
        listed += recent.records
    return Recollection(budget.text(), guidance + pages + listed)


def news(memory: Memory, handoff: Handoff | None, is_new: Callable[[Entry], bool]) -> Recollection:
    """Build the part of a briefing that is new to a session already briefed. It is often empty."""
    budget = Budget(min(memory.config.briefing.max_chars, MAX_HOOK_BYTES), MAX_HOOK_BYTES)
    if handoff:
        _add_handoff(memory, budget, handoff)
    _add_mail(memory, budget)
    pages = _add_guidance(memory, budget, is_new) + _add_pages(memory, budget, False, is_new)
    return Recollection(budget.text(), pages)


def on_arrival(memory: Memory, is_new: Callable[[Entry], bool], size: int) -> Recollection:
    """Build a briefing of the project's guidance and pages, for a session briefed elsewhere."""
    budget = Budget(min(memory.config.briefing.max_chars, size), size)
    budget.add(f"The work has moved to {memory.project and memory.project.project}.")

    def is_wanted(entry: Entry) -> bool:
        return is_new(entry) and not entry.path.startswith("global/")

    pages = _add_guidance(memory, budget, is_wanted) + _add_pages(memory, budget, False, is_wanted)
    return Recollection(budget.text(), pages) if pages else Recollection()


def _add_handoff(memory: Memory, budget: Budget, handoff: Handoff) -> None:
    for share in budget.shares(6):
        if budget.add(handoffs.handoff_text(memory, handoff, share), "lead"):
            return


def _add_mail(memory: Memory, budget: Budget) -> None:
    if mail := messages.waiting(memory):
        noun = "1 message waits" if mail == 1 else f"{mail} messages wait"
        budget.add(f"{noun} for this project. Read with memory_message, action pop.")


def _add_own_state(memory: Memory, budget: Budget) -> str:
    """Add what a compaction may have lost, and return the session's id if there was any."""
    if (session := session_store.get(memory, memory.caller.session)) is None:
        return ""
    events = visits.whole(memory, session)
    if not any(event.kind != "prompt" for event in events):
        return ""
    prompts = [event.text for event in events if event.kind == "prompt"]
    said = list(dict.fromkeys(text for p in prompts for text in instructions.directions(p)))
    body = work_state(events, session_pages.root_of(memory, session), said[-_INSTRUCTIONS:])
    page = session_pages.page_of(memory, session.id)
    title = f"## This session so far ({page.path})" if page else "## This session so far"
    return (
        session.id
        if any(
            budget.add(shortened(f"{title}\n{body.strip()}", most), "lead")
            for most in budget.shares(7)
        )
        else ""
    )


def _add_unfinished(memory: Memory, budget: Budget) -> str:
    session = endings.unfinished(memory)
    if session is None or not (body := endings.standing(memory, session)):
        return ""
    state = "was cut short" if is_over(session, memory.now()) else "may still be running"
    when = ago(memory.now() - session.last)
    text = f"## A session of {session.agent} here, active {when}, {state}\n{body.strip()}"
    return session.id if budget.add(shortened(text, budget.shares(5)[0]), "lead") else ""


def _add_guidance(
    memory: Memory, budget: Budget, only: Callable[[Entry], bool] = bool
) -> list[Given]:
    scopes = memory.scopes
    persona = scopes.persona(memory.persona) if memory.persona else None
    files = [
        s.file for s in (memory.project, persona, scopes.shared) if s and memory.can_see(s.file)
    ]
    bodies = {path: body.strip() for path, body in memory.lookup.bodies(files).items()}
    entries = [
        entry for entry in memory.lookup.entries(files) if bodies.get(entry.path) and only(entry)
    ]
    added = []
    wrappers = Wrappers(memory, entries)
    for entry in sorted(entries, key=lambda entry: files.index(entry.path)):
        title = f"## Guidance: {entry.title} ({entry.path})"
        body = bodies[entry.path]
        # Even long guidance leaves room for pages.
        limits = budget.shares(8)
        forms = (f"{title}\n{shortened(body, most, f' {MORE}')}" for most in limits)
        if any(wrappers.add(budget, entry, form) for form in forms):
            added.append(Given(entry, "briefing", "it is standing guidance"))
    return added


def _add_pages(
    memory: Memory, budget: Budget, last_session: bool, only: Callable[[Entry], bool] = bool
) -> list[Given]:
    order = newer_first(
        memory, [pair for pair in ranked(memory) if only(pair[0])], lambda pair: pair[0]
    )
    order += latest_session(memory) if last_session else []
    bodies = memory.lookup.bodies(entry.path for entry, _ in order)
    warnings = cautions(memory, [entry for entry, _ in order])
    wrappers = Wrappers(memory, [entry for entry, _ in order])
    added = []
    has_skipped = False
    for_team = budget.room // 2  # so that no clone can take over a briefing
    for entry, reason in order:
        is_summary = entry.type == "session" and not entry.pinned
        if (budget.chars < _SMALLEST_ENTRY and not entry.pinned) or (is_summary and has_skipped):
            break
        if entry.path not in bodies or not memory.wiki.file(entry.path).exists():
            continue
        body = bodies[entry.path]
        notes = warnings.get(entry.path, [])
        whole = 0 if is_summary else WHOLE_BODY_CHARS
        text = entry_text(entry, body, "", whole, notes, memory.now())
        cost = len(text.encode()) if is_mounted(entry.path) else 0
        if cost > for_team:
            continue
        if wrappers.add(budget, entry, text, may_take_spare=entry.pinned):
            for_team -= cost
            added.append(Given(entry, "briefing", reason))
        else:
            has_skipped = True
    return added
