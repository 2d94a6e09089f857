"""Reminds an agent to save, at moments that cost no extra request to its model."""

from lorewell.memory.core.memory import Memory
from lorewell.memory.learning import instructions, rules
from lorewell.memory.learning.lessons import Origin
from lorewell.memory.learning.saves import has_saved
from lorewell.memory.sessions import notices, session_store
from lorewell.memory.text.agent_text import REMINDER_TAG

_SUBJECT = "reminder"
_AT_COMMIT, _AT_PROMPT = 3, 6  # the prompts that pass between two reminders
_ON_CUE = "If that corrects you or states something that outlasts this task, save it"
_AS_RULE = ": as type rule, if it says how to work"
_NEARLY_FULL = "nearly full"
_ON_FULL = (
    "This conversation will soon be compacted. Save any decision or gotcha from it that lasts"
)
_ON_STRETCH = (
    "If the user has stated a lasting preference, or a decision or gotcha came up, save it"
)


def on_prompt(memory: Memory, origin: Origin, prompt: str, key: str) -> str:
    """A line on a strong cue or after a long stretch. Mostly nothing."""
    config = memory.config
    if config.learning.enabled and (
        instructions.has_cue(prompt) or rules.is_repeated(memory, origin, prompt)
    ):
        return _reminder(memory, key, 0, _ON_CUE)
    every = config.remind_every or (_AT_PROMPT if config.learning.enabled else 0)
    return _reminder(memory, key, every, _ON_STRETCH) if every else ""


def before_compaction(memory: Memory, key: str, since: float) -> str:
    """Once after each briefing. No host lets the compaction itself say anything."""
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
