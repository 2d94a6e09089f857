"""Chooses what to tell of the sessions and commits that pass the gate."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from lorewell.memory.context import evidence
from lorewell.memory.context import focus as focusing
from lorewell.memory.context.catch_up import sessions_asked_about
from lorewell.memory.context.focus import Focus, identifiers_in
from lorewell.memory.context.likely_files import likely_files_line
from lorewell.memory.context.recall import Told
from lorewell.memory.context.record_notes import CommitNote, Note, SessionNote, View
from lorewell.memory.context.records import Source, sources_of
from lorewell.memory.context.relevance import Judged
from lorewell.memory.core.memory import Memory
from lorewell.memory.sessions import injection_log
from lorewell.memory.sessions.injection_log import Given, Trigger
from lorewell.memory.sessions.prompts import topics
from lorewell.memory.sessions.session_pages import CHANGED
from lorewell_indexer.wiki.paths import fold

# Each thread or line that a session has been given raises the bar for the next by this much.
_THREAD_COST, _LINE_COST = 0.12, 0.06
_MAX_LINES = 6  # in a session, until it is compacted
_NEAREST = 2  # sessions that are named once, before the first edit, as having worked nearest
_MAX_LATER = 2
_LOOKED_AT = 4
_ABOUT_CHARS = 1500
Candidate = tuple[Judged, Note]
_LATER = "Later, on this subject. Where the two differ, the later prevails."


@dataclass(frozen=True)
class Known:
    """What a session has been told of records: their refs, and how many in each form."""

    whole: frozenset[str] = frozenset()
    named: frozenset[str] = frozenset()
    threads: int = 0
    lines: int = 0


def known_to(memory: Memory, subagent: str, but_key: str) -> Known:
    given = injection_log.still_given(memory, subagent, but_key)
    whole = frozenset(item.path for item in given if item.trigger in ("earlier", "later", "named"))
    triggers = [item.trigger for item in given]
    named = frozenset(item.path for item in given)
    return Known(whole, named, triggers.count("earlier"), triggers.count("mentioned"))


def on_prompt(memory: Memory, prompt: str, root: str, known: Known, is_first: bool) -> list[Told]:
    """`is_first` is for the session's first request, which also gets the likely files."""
    if memory.config.recall.sessions and (listed := sessions_asked_about(memory, prompt)):
        return [Told(listed)]
    if not (sources := sources_of(memory)):
        return []
    focus = focusing.on_prompt(memory, prompt, root)
    found = _recalled(memory, sources, focus, known)
    wants_hint = is_first and not focus.is_asked
    hint = likely_files_line(memory, sources, focus, root) if wants_hint else ""
    return found + ([Told(hint)] if hint else [])


def on_looking(memory: Memory, files: Sequence[str], root: str, known: Known) -> list[Told]:
    """After files were read or searched."""
    sources = sources_of(memory)
    focus = focusing.on_looking(memory, files, root) if sources else None
    return _recalled(memory, sources, focus, known) if focus else []


def _recalled(memory: Memory, sources: Sequence[Source], focus: Focus, known: Known) -> list[Told]:
    """A thread on strong evidence, and lines on weaker."""
    view = _view(sources, focus)
    judged = evidence.judged_records(memory, sources, focus)
    had = frozenset() if focus.is_asked else known.whole
    fresh = [(each, note) for each in judged if (note := _note(each, view)).ref not in had]
    cost = 0 if focus.is_asked else _THREAD_COST * known.threads
    for each, note in fresh[:_LOOKED_AT]:
        is_wanted = each.earns_body(cost) and (note.teaches or focus.is_asked)
        if is_wanted and each.is_shown_by(note.text):
            return [_thread(each, note, _later(memory, sources, note, view), known)]
    if known.lines >= _MAX_LINES:
        return []
    unheard = [(each, note) for each, note in fresh if note.ref not in known.named]
    chosen = _on_subject(unheard, known)
    if not (focus.has_edited or known.lines >= _NEAREST):
        chosen += _nearest(unheard)
    told: list[Note] = []
    found = []
    for each, note in chosen:
        if len(told) < _NEAREST and not _is_told(note, told):
            found.append(Told(note.line(), [_given(note, "mentioned", each.reason("prompt"))]))
            told.append(note)
    return found


def _on_subject(unheard: Sequence[Candidate], known: Known) -> list[Candidate]:
    """The best that falls short of a thread: by its text, or as the history of a file in view."""
    for each, note in unheard[:_LOOKED_AT]:
        if each.signs.owns_file and note.gives_reason:
            return [(each, note)]
        is_close = each.earns_pointer(_LINE_COST * known.lines) and each.is_shown_by(note.text)
        if is_close and (note.gives_reason or _title_tells(each, note)):
            return [(each, note)]
    return []


def _title_tells(judged: Judged, note: Note) -> bool:
    """Whether a session with no reason to give is a close match that says something new."""
    if not isinstance(note, SessionNote) or note.thread is None or not judged.earns_body():
        return False
    return bool(note.changed) or len(topics(note.thread.anchor.request) - note.view.words) > 1


def _nearest(unheard: Sequence[Candidate]) -> list[Candidate]:
    worked = (pair for pair in unheard if pair[0].kind == "session" and pair[0].is_near)
    near = [pair for pair in worked if CHANGED in pair[1].entry.fields]
    return sorted(near, key=lambda pair: -pair[0].nearness)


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
