"""Recall from sessions: earlier work, the answer to a question about the past, and cures."""

import re
from collections.abc import Sequence
from functools import cache

from lorewell.memory.context import earlier_work, work_notes
from lorewell.memory.context.recall import Recalled
from lorewell.memory.context.relevance import MAX_RECALLED
from lorewell.memory.core.memory import Memory
from lorewell.memory.core.scopes import Scope
from lorewell.memory.learning import fixes, instructions, lessons
from lorewell.memory.sessions import injection_log, notices, session_pages, session_store
from lorewell.memory.sessions.digests import code, relative, some
from lorewell.memory.sessions.injection_log import Given
from lorewell.memory.sessions.prompts import topic_words
from lorewell.memory.text.agent_text import ago, one_line
from lorewell.memory.text.data_files import table_beside
from lorewell.memory.text.plurals import counted
from lorewell_indexer.search.query import Query

MAX_EARLIER_WORK = 6  # in a session, until it is compacted
_WORDS = table_beside(__file__)
_ANSWERS = 2
_SHARED_WORDS, _NEAR_IN_MEANING = 0.6, 0.45


def for_earlier_work(memory: Memory, root: str, without: frozenset[str]) -> list[Recalled]:
    """The sessions that worked on what this one is turning to. Mostly none."""
    looked = earlier_work.look_back(memory, root) if memory.config.recall.sessions else None
    if looked is None:
        return []
    focus, candidates = looked
    passing = [c for c in candidates[:MAX_RECALLED] if c.passes]
    if not (fresh := [c for c in passing if c.entry.path not in without]):
        return []
    times = injection_log.times_given(memory, "earlier")
    lately = sum(time >= focus.since for time in times)
    fresh = fresh[: max(0, min(earlier_work.MAX_NAMED - lately, MAX_EARLIER_WORK - len(times)))]
    bodies = memory.lookup.bodies(candidate.entry.path for candidate in fresh)
    found = []
    for candidate in fresh:
        entry, files = candidate.entry, candidate.files
        why = f"it changed {some(files, 3)}" if files else "it shares words with the prompt"
        note = work_notes.work_note(memory, entry, bodies.get(entry.path, ""), files, focus.text)
        found.append(Recalled(Given(entry, "earlier", why), note=note))
    return found


def for_question(memory: Memory, prompt: str) -> list[Recalled]:
    """The turns that a question about the past is after, even of a session already named."""
    typed = instructions.typed_text(prompt)
    if not (memory.config.recall.sessions and _about_the_past().search(typed)):
        return []
    asking = _WORDS["asking"].split()
    subject = " ".join(word for word in topic_words(typed) if word not in asking)
    if not subject or not (within := earlier_work.session_folders(memory)).folders:
        return []
    encoder = memory.encoder(wait=not memory.wiki.watched)
    query = Query(subject, exact=True, literal=True)
    matches = memory.wiki.index.search(query, within, 2 * _ANSWERS, encoder, now=memory.now())
    others = (m for m in matches.found if m.entry.fields.text("session") != memory.caller.session)
    return [
        Recalled(
            Given(match.entry, "question", "the prompt asks about it"),
            note=work_notes.passage_note(memory, match.entry, match.body, match.passage, subject),
        )
        for match in others
        if earlier_work.held_share(match, matches) >= _SHARED_WORDS
        or (match.evidence.cosine or 0) >= _NEAR_IN_MEANING
    ][:_ANSWERS]


def cure_line(memory: Memory, scope: Scope, command: str, error: str, key: str) -> tuple[str, str]:
    """What worked when this error came before, once a session; and its page, if it has one."""
    # With review on, nothing that was learned is used until a person has kept its page.
    is_used = memory.config.recall.errors and memory.config.approval != "review"
    if not (is_used and (known := fixes.known_cure(memory, scope, command, error))):
        return "", ""
    cure, times = known
    page = lessons.page_of(memory, scope, cure.signature)
    path = page.path if page and not memory.scopes.place(page.path).archived else ""
    if notices.last_notice(memory, subject := f"cure {cure.signature}", key):
        return "", path
    notices.log_notice(memory, subject, key)
    line = f"This error has come up here before. {code(cure.failed)} then worked {cure.change}: "
    line += f"{code(cure.worked)} ({counted(times, 'time')})."
    return (f"{line} See “{page.title}” ({path})." if page and path else line), path


def overlap_lines(memory: Memory, files: Sequence[str], root: str, key: str) -> list[str]:
    """A line for each of these files that another session has changed since this one began."""
    lines = []
    for file in dict.fromkeys(files):
        change = session_store.last_change_by_another(memory, file)
        other = change and session_store.get(memory, change.session)
        if not (change and other and session_store.is_here(memory, other)):
            continue
        subject = f"overlap {other.id} {file}"
        if memory.may_see_project(other.project, other.persona) and not notices.last_notice(
            memory, subject, key
        ):
            notices.log_notice(memory, subject, key)
            lines.append(
                f"Another session ({one_line(other.agent, 40)} {session_pages.short_id(other.id)}) "
                f"changed {code(relative(file, root))} {ago(memory.now() - change.time)}."
            )
    return lines


@cache
def _about_the_past() -> re.Pattern[str]:
    return re.compile("|".join(_WORDS["about_the_past"]), re.IGNORECASE)
