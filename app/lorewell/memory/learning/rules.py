"""Keeps what the user said as quotations: instructions, and requests that keep recurring."""

from collections.abc import Sequence

from lorewell.memory.changes import provisional, saved_rules
from lorewell.memory.changes.provisional import PROVISIONAL
from lorewell.memory.core.audiences import is_quotation, speaker_of
from lorewell.memory.core.memory import Memory
from lorewell.memory.core.state import insertion
from lorewell.memory.learning import instructions, lessons
from lorewell.memory.learning.lessons import Lesson, Origin
from lorewell.memory.learning.spoken import quotation_of
from lorewell.memory.learning.typed_text import typed_text
from lorewell.memory.pages.updates import set_header
from lorewell.memory.sessions.markup import inert
from lorewell.memory.sessions.prompts import topics
from lorewell.memory.sessions.session_store import Event
from lorewell.memory.text.agent_text import one_line
from lorewell.memory.text.times import local_day, stamp_of
from lorewell.memory.validity import quotations
from lorewell_indexer.search.analysis import tokens

OFTEN_ASKED = "The user often asks: "
_RECURRING_SESSIONS = 3
# Nobody types a longer prompt twice over: that is a fork of one session, or a script.
_RETYPED_CHARS = 80
_RETRACTING_WORDS = topics("forget scratch ignore said told rule instruction wrong mind take back")


def learn(memory: Memory, origin: Origin, prompt: Event, earlier: Sequence[Event]) -> None:
    """Learn a prompt's instructions and recurring requests, and withdraw what it takes back.

    `earlier` holds the user's words before it in the session.
    """
    if taken_back := instructions.retraction(prompt.text):
        _withdraw(memory, origin, taken_back, earlier)
    said = instructions.explicit_instructions(prompt.text)
    saved = quotations.behind(memory, saved_rules.waiting(memory)).values() if said else ()
    for words in said:
        # The agent's own wording of it is better, and has these words beside it.
        if not any(q.session == prompt.session and words in q.words for q in saved):
            body = f"{inert(quotation_of(words, prompt, earlier).lead)}\n\n> {inert(words)}\n"
            lessons.save(memory, origin, Lesson("instruction", _key(origin, words), words, body))
    if not said:
        _count_requests(memory, origin, prompt)


def is_repeated(memory: Memory, origin: Origin, prompt: str) -> bool:
    """Whether the prompt makes a request that another session made, and that has no page."""
    return any(
        _asked(memory, origin, key, memory.caller.session)
        and not lessons.is_dropped(memory, origin.scope, f"asked {origin.own(key)}")
        and not _is_kept(memory, origin, f"asked {origin.own(key)}")
        for key in instructions.requests_in(prompt)
    )


def judge_again(memory: Memory) -> None:
    """Expire the mere remarks that release 0.2.0 learned, and stop its other quotations fading."""
    fading = (e for e in provisional.waiting(memory) if "expires" in e.fields)
    if not (old := list(filter(is_quotation, fading))):
        return
    bodies = memory.lookup.bodies(entry.path for entry in old)
    yesterday = stamp_of(memory.now() - 86_400)
    with memory.change("Judge learned pages again", recorded=False, reviewed=False) as draft:
        for entry in (entry for entry in old if draft.exists(entry.path)):
            words = bodies[entry.path].rpartition("> ")[2]
            is_request = entry.fields.word("learned") == "request"
            lasts = is_request or instructions.explicit_instructions(words)
            set_header(draft, entry.path, {"expires": None if lasts else yesterday})


def forget_before(memory: Memory, moment: float) -> None:
    memory.wiki.state.database.rows("DELETE FROM requests WHERE time < ?", [moment])


def _key(origin: Origin, words: str) -> str:
    return f"said {origin.own(' '.join(tokens(words)))}"


def _withdraw(memory: Memory, origin: Origin, retraction: str, earlier: Sequence[Event]) -> None:
    """Withdraw the rules that a retraction names or, if it names none, the previous prompt's."""
    named = topics(retraction) - _RETRACTING_WORDS
    speaker = speaker_of(origin.session)
    learned = [
        entry
        for entry in filter(is_quotation, provisional.waiting(memory))
        if entry.path.startswith(f"{origin.scope.folder}/")
        if speaker_of(entry.fields.text("session")) == speaker
    ]
    saved = saved_rules.waiting(memory)
    behind = quotations.behind(memory, saved)
    spoken = [(entry, entry.title) for entry in learned]
    spoken += [(entry, behind[entry.path].words) for entry in saved if entry.path in behind]
    last = " ".join(earlier[-1].text.replace("’", "'").split()) if earlier else ""
    meant = [entry for entry, words in spoken if named and named <= topics(words)]
    for entry in meant or [entry for entry, words in spoken if words.rstrip(" …") in last]:
        if is_quotation(entry):
            lessons.remove(memory, entry)
        else:
            with memory.change(f"Withdraw {entry.path}, which the user took back") as draft:
                saved_rules.drop(memory, draft, entry.path)


def _count_requests(memory: Memory, origin: Origin, prompt: Event) -> None:
    typed = one_line(typed_text(prompt.text), 200)
    for key, request in instructions.requests_in(prompt.text).items():
        row = {"scope": origin.scope.folder, "request": origin.own(key), "prompt": typed}
        session = {"session": prompt.session, "time": memory.now()}
        memory.wiki.state.database.rows(*insertion("INSERT OR IGNORE", "requests", row | session))
        if len(asked := _asked(memory, origin, key)) >= _RECURRING_SESSIONS:
            title = f"{OFTEN_ASKED}{request}"
            body = _recurring_text(asked, prompt.time)
            lesson = Lesson("request", f"asked {origin.own(key)}", title, body, len(asked))
            lessons.save(memory, origin, lesson)


def _is_kept(memory: Memory, origin: Origin, key: str) -> bool:
    page = lessons.page_of(memory, origin.scope, key)
    return page is not None and not page.fields.flag(PROVISIONAL)


def _asked(memory: Memory, origin: Origin, key: str, but_session: str = "") -> list[str]:
    """The prompts that made a request, one for each session."""
    sql = "SELECT prompt FROM requests WHERE scope = ? AND request = ? AND session != ?"
    values = [origin.scope.folder, origin.own(key), but_session]
    prompts = [row["prompt"] for row in memory.wiki.state.database.rows(sql, values)]
    return [p for at, p in enumerate(prompts) if len(p) <= _RETYPED_CHARS or p not in prompts[:at]]


def _recurring_text(prompts: Sequence[str], last: float) -> str:
    quotes = sorted(set(prompts), key=lambda prompt: (len(prompt), prompt))[:2]
    lead = f"In several sessions up to {local_day(last)}, as in:\n"
    return lead + "".join(f"\n> {inert(quote)}\n" for quote in quotes)
