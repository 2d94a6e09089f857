"""Chooses which relevant sessions and commits to recall, and in what form."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from lorewell.memory.core.memory import Memory
from lorewell.memory.recall import evidence
from lorewell.memory.recall import focus as focusing
from lorewell.memory.recall.catch_up import sessions_asked_about
from lorewell.memory.recall.focus import Focus, identifiers_in
from lorewell.memory.recall.likely_files import likely_files_line
from lorewell.memory.recall.recall import Told
from lorewell.memory.recall.record_notes import CommitNote, Note, SessionNote, View
from lorewell.memory.recall.records import Source, sources_of
from lorewell.memory.recall.relevance import Judged
from lorewell.memory.sessions import injection_log
from lorewell.memory.sessions.injection_log import Given, Trigger
from lorewell.memory.sessions.prompts import topics
from lorewell.memory.sessions.session_pages import CHANGED, undated
from lorewell.memory.text.agent_text import one_line
from lorewell_indexer.wiki.paths import fold

# Each thread or line that a session has been given raises the bar for the next by this much.
_THREAD_COST = 0.12
_LINE_COST = 0.06
_MAX_LINES = 6  # in a session, until it is compacted
_NEAREST = 3  # sessions that the first request's hint names
_TITLE_CHARS = 70
_MAX_LATER = 2
_MAX_RULINGS = 2
_LOOKED_AT = 4
_ABOUT_CHARS = 1500
_LATER = "Later, on this subject. Where the two differ, the later prevails."


@dataclass(frozen=True)
class Known:
    """The records that a session has already been given: their refs, and a count of each form."""

    whole: frozenset[str] = frozenset()
    named: frozenset[str] = frozenset()
    listed: frozenset[str] = frozenset()  # by title alone
    threads: int = 0
    lines: int = 0


def known_to(memory: Memory, subagent: str, but_key: str) -> Known:
    given = injection_log.still_given(memory, subagent, but_key)
    whole = frozenset(item.path for item in given if item.trigger in ("earlier", "later", "named"))
    triggers = [item.trigger for item in given]
    named = frozenset(item.path for item in given if item.trigger != "listed")
    listed = frozenset(item.path for item in given if item.trigger == "listed")
    return Known(whole, named, listed, triggers.count("earlier"), triggers.count("mentioned"))


def on_prompt(memory: Memory, prompt: str, root: str, known: Known, is_first: bool) -> list[Told]:
    """Recall the sessions and commits that bear on a prompt.

    `is_first` marks the session's first request, which also gets the likely files.
    """
    if memory.config.recall.sessions and (listed := sessions_asked_about(memory, prompt)):
        return [Told(listed)]
    if not (sources := sources_of(memory)):
        return []
    focus = focusing.on_prompt(memory, prompt, root)
    judged = evidence.judged_records(memory, sources, focus)
    found = _recalled(memory, sources, focus, judged, known)
    if not is_first or focus.is_asked:
        return found
    told_of = {given.entry.path for told in found for given in told.records}
    nearest = _nearest(judged, known.named | known.listed | told_of)
    files = likely_files_line(memory, sources, focus, root)
    return found + ([_hint(files, nearest)] if files or nearest else [])


def on_looking(memory: Memory, files: Sequence[str], root: str, known: Known) -> list[Told]:
    """Recall past sessions and commits after the agent read or searched files."""
    if not (sources := sources_of(memory)):
        return []
    focus = focusing.on_looking(memory, files, root)
    return _recalled(memory, sources, focus, evidence.judged_records(memory, sources, focus), known)


def _recalled(
    memory: Memory, sources: Sequence[Source], focus: Focus, judged: Sequence[Judged], known: Known
) -> list[Told]:
    """Recall at most one record: as a thread on strong evidence, or as a line on weaker."""
    view = _view(sources, focus)
    had = frozenset() if focus.is_asked else known.whole
    notes = [(each, _note(each, view)) for each in judged]
    best = [(each, note) for each, note in notes if note.ref not in had][:_LOOKED_AT]
    for each, note in best:
        if focus.is_asked:
            is_strong = each.earns_body() or each.earns_pointer()
        else:
            is_strong = each.earns_body(_THREAD_COST * known.threads) and note.teaches
        # What the user ruled on this very code is worth telling, whatever the request.
        is_ruled = each.is_only_source and known.threads < _MAX_RULINGS and note.is_ruled
        # A note's text is slow to make, so it is asked for last.
        if (is_strong or is_ruled) and each.is_shown_by(note.text):
            return [_thread(each, note, _later(memory, sources, note, view), known)]
    if known.lines >= _MAX_LINES:
        return []
    told = [note for _, note in notes if note.ref in known.named]
    for each, note in best:
        is_close = each.earns_pointer(_LINE_COST * known.lines) and not _is_told(note, told)
        if is_close and note.gives_reason and each.is_shown_by(note.text):
            return [Told(note.line(), [_given(note, "mentioned", each.reason("prompt"))])]
    return []


def _nearest(judged: Sequence[Judged], without: frozenset[str]) -> list[Judged]:
    sessions = (each for each in judged if each.kind == "session" and each.is_near)
    worked = (each for each in sessions if CHANGED in each.hit.entry.fields)
    new = (each for each in worked if each.hit.entry.path not in without)
    return sorted(new, key=lambda each: -each.nearness)[:_NEAREST]


def _hint(files: str, nearest: Sequence[Judged]) -> Told:
    """Build the first request's hint: the likely files and the nearest earlier work.

    Work that is only loosely related is named once, at the start, where it interrupts nothing.
    """
    entries = [each.hit.entry for each in nearest]
    lines = [files] if files else []
    lines += ["Nearest earlier work:"] if nearest else []
    lines += [f"- {one_line(undated(e.title), _TITLE_CHARS)} ({e.path})" for e in entries]
    records = [Given(each.hit.entry, "listed", each.reason("prompt")) for each in nearest]
    return Told("\n".join(lines), records)


def _view(sources: Sequence[Source], focus: Focus) -> View:
    named = (source.files.named_in(focus.text) for source in sources)
    commits = next((source for source in sources if source.kind == "commit"), None)
    return View(topics(focus.text), focus.read.union(*named), commits)


def _note(judged: Judged, view: View) -> Note:
    hit = judged.hit
    if judged.kind == "commit":
        return CommitNote(hit.entry, hit.body, view)
    return SessionNote(hit.entry, hit.body, view, hit.passage)


def _is_told(note: Note, told: Sequence[Note]) -> bool:
    return any(other.ref == note.ref or other.holds(note) or note.holds(other) for other in told)


def _later(memory: Memory, sources: Sequence[Source], note: Note, view: View) -> list[Note]:
    """The latest records that take this one's subject up again, oldest first."""
    about = note.text[:_ABOUT_CHARS]
    focus = Focus(about, frozenset(map(fold, note.changed)), identifiers_in(about))
    view = replace(view, words=topics(about), files=focus.read)
    found: list[Note] = []
    for judged in evidence.judged_records(memory, sources, focus, after=note.entry):
        other = _note(judged, view)
        is_new = judged.continues and not _is_told(other, [note, *found])
        # What would prevail must itself speak of the subject.
        if is_new and other.ruling and judged.is_shown_by(other.ruling, for_sure=True):
            found.append(other)
        if len(found) == _MAX_LATER:
            break
    return sorted(found, key=lambda other: other.entry.updated)


def _thread(judged: Judged, note: Note, later: Sequence[Note], known: Known) -> Told:
    parts = [note.whole()]
    records = [_given(note, "earlier", judged.reason("prompt"))]
    for other in later:
        text = f"{other.ref}, which you were given." if other.ref in known.whole else other.whole()
        parts.append(f"[{_LATER}]\n{text}")
        records.append(_given(other, "later", f"it takes up {note.ref}"))
    return Told("\n".join(parts), records, note.line())


def _given(note: Note, trigger: Trigger, reason: str) -> Given:
    return Given(replace(note.entry, path=note.ref), trigger, reason)
