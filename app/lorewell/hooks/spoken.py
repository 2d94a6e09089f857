"""Stores what is said in a turn beside its prompt, from the event and from the transcript."""

from collections.abc import Sequence

from lorewell.hooks.exchange import Exchange
from lorewell.hosts.transcripts.last_turn import last_turn
from lorewell.memory.sessions import capture, notices, session_store
from lorewell.memory.sessions.capture import SPOKEN_KINDS, Observation, Step

_IGNORED = "saw an ignored path"  # the subject of a notice


def record(exchange: Exchange, seen: Sequence[Observation] = (), next_prompt: str = "") -> None:
    """Store what is new in the transcript, and then what the event itself has `seen`."""
    if not exchange.captures or exchange.event.subagent:
        return
    memory = exchange.memory
    stored = session_store.events_of_kinds(memory, ("prompt", *SPOKEN_KINDS))
    # Before its first prompt, a transcript holds only what a fork has copied.
    is_open = stored and not (next_prompt and stored[-1].kind == "answer")
    read = _from_transcript(exchange, next_prompt) if is_open else []
    answers = [item for item in seen if item.kind == "answer"]
    if answers and read and read[-1].kind == "answer":
        read.pop()
    known = {Observation(event.kind, event.text, event.detail) for event in stored}
    new = [item for item in dict.fromkeys([*read, *seen]) if item not in known.union(answers)]
    for items in (new, answers):
        exchange.record([item for item in items if not _may_quote_ignored(exchange, item)])


def note_ignored(exchange: Exchange) -> None:
    """Note that the agent has seen an ignored file, and so may go on to quote it."""
    notices.log_notice(exchange.memory, _IGNORED, exchange.key)


def _from_transcript(exchange: Exchange, next_prompt: str) -> list[Observation]:
    steps = last_turn(exchange.host, exchange.event.transcript, next_prompt)
    steps += [Step(0, item) for item in exchange.event.relayed]
    # Hooks have reported the other calls.
    steps = [step for step in steps if isinstance(step.what, Observation) or step.what.said]
    return [item for _, item in capture.kept_of(exchange.memory, steps, exchange.policy)]


def _may_quote_ignored(exchange: Exchange, item: Observation) -> bool:
    memory = exchange.memory
    notice = notices.last_notice(memory, _IGNORED, "")
    prompts = session_store.events_of_kinds(memory, ("prompt",)) if notice else []
    is_this_turn = notice is not None and (not prompts or notice.time >= prompts[-1].time)
    has_seen = notice is not None if item.kind == "summary" else is_this_turn
    return capture.may_quote_ignored(item, exchange.policy, has_seen)
