"""Finds the user's words that led an agent to save a rule."""

from collections.abc import Sequence

from lorewell.memory.core import authorship
from lorewell.memory.core.memory import Memory
from lorewell.memory.learning import instructions
from lorewell.memory.learning.typed_text import surely_typed, typed_text
from lorewell.memory.sessions import session_store
from lorewell.memory.sessions.page_turns import USER_KINDS
from lorewell.memory.sessions.prompts import headline, topic_words, topics
from lorewell.memory.sessions.session_store import SCRIPTED, Event, Session
from lorewell.memory.text.agent_text import one_line
from lorewell.memory.text.excerpts import excerpt, sentences
from lorewell.memory.validity import quotations
from lorewell.memory.validity.quotations import Quotation

_LOOKED_BACK = 6  # prompts, as a reminder may come that long after
_WORDS_CHARS = 400
_REQUEST_CHARS = 80
_REQUEST_WORDS = 2
_SURE = 2  # shared words, which a cue counts as


def is_typed(event: Event) -> bool:
    """Whether a person typed it, unlike the prompt of a script."""
    return event.kind in USER_KINDS and event.detail != SCRIPTED


def quotation_of(words: str, said: Event, earlier: Sequence[Event]) -> Quotation:
    """Make a quotation of these words, with the last request that was a task, not a correction."""
    prompts = (event.text for event in reversed([*earlier, said]) if event.kind == "prompt")
    openings = (sentence for text in prompts for sentence in sentences(headline(text))[:1])
    tasks = (text for text in openings if len(topic_words(text)) >= _REQUEST_WORDS)
    request = next((t for t in tasks if t not in words and not instructions.has_cue(t)), "")
    return Quotation(said.session, said.time, words, one_line(request, _REQUEST_CHARS))


def note_behind(memory: Memory, path: str) -> None:
    """Attach to a page that an agent has just saved the user's words that led to it, if any."""
    entry = memory.lookup.entry(path) if memory.caller.kind == "agent" else None
    if not (entry and authorship.UNCONFIRMED in entry.fields and (session := _session(memory))):
        return
    typed = list(filter(is_typed, session_store.events(memory, session.id)))
    about = topics(f"{entry.title}\n{memory.lookup.bodies([path]).get(path, '')}")

    def worth(at: int) -> int:
        text = _own_words(typed[at])
        shared = len(topics(text) & about)
        is_last = at == len(typed) - 1
        # The page may be in another language than the prompt, and then they share no word.
        is_flagged = instructions.has_cue(text) or entry.fields.word("basis") == "human"
        return min(shared, 2 * _SURE) + _SURE * bool(text and is_flagged and (is_last or shared))

    best = max(reversed(range(len(typed))[-_LOOKED_BACK:]), key=worth, default=None)
    if best is not None and worth(best) >= _SURE:
        words = excerpt(_own_words(typed[best]), lambda s: 1 + len(topics(s) & about), _WORDS_CHARS)
        quotations.attach(memory, entry, quotation_of(words, typed[best], typed[:best]))


def _own_words(event: Event) -> str:
    return typed_text(surely_typed(event.text))


def _session(memory: Memory) -> Session | None:
    """A call to a server names no session, so it is taken for its token's latest."""
    if memory.caller.is_local:
        return session_store.running_session(memory)
    own = (s for s in session_store.list_sessions(memory) if memory.audience.is_speaker(s.id))
    return next((session for session in own if not session.ended), None)
