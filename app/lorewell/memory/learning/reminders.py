"""Reminds an agent to save, at moments that cost no extra request to its model."""

from lorewell.memory.changes.provisional import PROVISIONAL
from lorewell.memory.core.memory import Memory
from lorewell.memory.core.scopes import HANDOFFS
from lorewell.memory.learning import instructions, rules
from lorewell.memory.learning.lessons import Origin
from lorewell.memory.search.queries import list_pages
from lorewell.memory.search.reach import Reach
from lorewell.memory.sessions import notices, session_store
from lorewell.memory.text.agent_text import REMINDER_TAG

_SUBJECT = "reminder"
_AT_COMMIT = 3
_AT_PROMPT = 6  # the prompts that pass between two reminders
_ON_CUE = "If that corrects you or states something that outlasts this task, save it"
_AS_RULE = ": as type rule, if it says how to work"
_NEARLY_FULL = "nearly full"
_ON_FULL = (
    "This conversation will soon be compacted. Save any decision or gotcha from it that lasts"
)
_ON_STRETCH = (
    "If the user has stated a lasting preference, or a decision or gotcha came up, save it"
)
_LOOKED_AT = 10


def on_prompt(memory: Memory, origin: Origin, prompt: str, key: str) -> str:
    """Return a reminder to save, on a strong cue or after many prompts. It is usually empty."""
    config = memory.config
    if config.learning.enabled and (
        instructions.has_cue(prompt) or rules.is_repeated(memory, origin, prompt)
    ):
        return _reminder(memory, key, 0, _ON_CUE)
    every = config.remind_every or (_AT_PROMPT if config.learning.enabled else 0)
    return _reminder(memory, key, every, _ON_STRETCH) if every else ""


def before_compaction(memory: Memory, key: str, since: float) -> str:
    """Return a reminder to save before compaction, once after each briefing.

    It comes early, as no host lets a hook add text at the compaction itself.
    """
    if not memory.config.learning.enabled:
        return ""
    is_first = notices.is_first(memory, _NEARLY_FULL, key, memory.now() - since)
    return _reminder(memory, key, 0, _ON_FULL) if is_first else ""


def on_commit(memory: Memory, key: str) -> str:
    return _reminder(memory, key, _AT_COMMIT, _ON_STRETCH) if memory.config.learning.enabled else ""


def _reminder(memory: Memory, key: str, after_prompts: int, advice: str) -> str:
    session = session_store.get(memory, memory.caller.session)
    last = notices.last_notice(memory, _SUBJECT, key)
    if session is None or session.prompts - (last.prompts if last else 0) < after_prompts:
        return ""
    notices.log_notice(memory, _SUBJECT, key, session.prompts)
    # An agent that saves needs no telling, unless the user has just said something new.
    if after_prompts and has_saved(memory, last.time if last else session.started):
        return ""
    return f"<{REMINDER_TAG}>{advice} now with memory_write{_AS_RULE}.</{REMINDER_TAG}>"


def has_saved(memory: Memory, since: float) -> bool:
    """Whether the session added or proposed a page since then, or a page here was changed.

    An edit does not say which session made it, so anyone's counts.
    """
    session = memory.caller.session
    stamped = memory.lookup.entries(memory.lookup.having(["session"], session))
    latest = list_pages(memory, Reach(unfiled=False, sessions=False), _LOOKED_AT)
    edited = [
        entry
        for entry in latest
        if entry.updated > since + 1  # Nobody answers a prompt within its second.
        if entry.updated > entry.created or not entry.fields.text("session")
    ]
    return any(
        int(since) <= entry.updated
        for entry in stamped + edited
        if entry.type != "session" and not entry.fields.flag(PROVISIONAL)
        if memory.scopes.place(entry.path).special != HANDOFFS
    )
