"""Passes one event to a server. `lorewell-hook` starts it, detached, as `HOST EVENT KEY`."""

import logging
import os
import signal
import sys
import time
from dataclasses import replace
from pathlib import Path

from lorewell.client import hook, locations
from lorewell.hooks.places import places_of
from lorewell.hosts.arrival import arrival
from lorewell.hosts.dialects import dialect_of
from lorewell.hosts.events import ANSWER_KEYS, RELAYED, SCRIPTED_KEY, Event
from lorewell.hosts.transcripts.last_turn import last_turn
from lorewell.memory.admin.switches import is_on
from lorewell.memory.core.caller import Caller
from lorewell.memory.core.memory import Memory
from lorewell.memory.sessions import capture
from lorewell.memory.sessions.capture import SPOKEN_KINDS, Observation, Step
from lorewell.memory.sessions.capture_policy import Policy
from lorewell.memory.sessions.prompts import without_host_text
from lorewell.memory.settings import hook_log
from lorewell.memory.settings.logs import log_to_file
from lorewell.server_client.link import Away, Link, Post, naming
from lorewell.server_client.screening import redacted_ends, screened
from lorewell.server_client.spool import Spool

_INPUT_SECONDS = 2.0
_LIFE_SECONDS = 300


def main() -> None:
    signal.signal(signal.SIGALRM, lambda *_: os._exit(0))
    signal.alarm(_LIFE_SECONDS)
    host, name, key = sys.argv[1:]
    log_to_file(home := Path(locations.home()))
    try:
        payload = hook.read_all(0, time.monotonic() + _INPUT_SECONDS)[0]
        host, _, event = arrival(host, name, payload, os.environ)
        hook_log.record_run(home, host, name := event.name)
        link = Link.from_environment()
        if event.moment and (post := _prepared(link, host, event, key, payload)):
            _deliver(link, event, post)
    except Exception as error:
        logging.getLogger("lorewell.hooks").warning("The %s hook failed: %s", host, error)
        hook_log.record_error(home, host, name, str(error))
    os._exit(0)


def _prepared(link: Link, host: str, event: Event, key: str, payload: bytes) -> Post | None:
    """Build the redacted request for an event. None if this machine's rules keep it here."""
    cwd = event.cwd or locations.working_folder()
    memory = link.local_memory(Caller(cwd=cwd, kind="agent", keyword_only=True))
    if not is_on(memory):
        return None
    policy = Policy(memory)
    use = event.tool
    captures = policy.switch().captured
    if use and not capture.permitted(use, capture.observed(memory, use, policy), policy):
        return None
    fields = {"cwd": cwd} | screened(memory, dialect_of(host), payload, event.name)
    fields |= {SCRIPTED_KEY: True} if event.is_scripted else {}
    if event.moment == "answer":  # It may have come from the host's transcript.
        fields = {key: value for key, value in fields.items() if key not in ANSWER_KEYS}
        fields["last_assistant_message"] = redacted_ends(memory, event.text)
    if captures and not event.subagent and event.moment in ("prompt", "answer", "compact", "end"):
        fields |= _from_transcript(memory, host, event, policy)
    body = {"event": event.name, "key": key, "payload": fields, "capture": captures}
    there = places_of(memory, event)[0][0] if use else memory
    if not is_on(there):
        return None
    if use and there is not memory:
        body["capture"] = captures and Policy(there).switch().captured
        fields["cwd"] = cwd if use.command else there.caller.cwd  # Its files are named from there.
    return Post(f"/api/hooks/{host}", body, naming(there.identity))


def _from_transcript(memory: Memory, host: str, event: Event, policy: Policy) -> dict[str, object]:
    """The fields that tell the server what else was said in the turn."""
    typed = without_host_text(event.text) if event.moment == "prompt" else ""
    steps = last_turn(host, event.transcript, typed)
    if event.moment == "answer":  # It passes the same rules as the rest.
        steps.append(Step(0, Observation("answer", event.text)))
    kept = [item for _, item in capture.kept_of(memory, steps, policy) if item.kind in SPOKEN_KINDS]
    fields: dict[str, object] = {}
    if event.moment == "answer":
        answers = [item.text for item in kept[-1:] if item.kind == "answer"]
        fields["last_assistant_message"] = "".join(answers)
        kept = [item for item in kept if item.kind != "answer"]
    return fields | {RELAYED: [[item.kind, item.text, item.detail] for item in kept]}


def _deliver(link: Link, event: Event, post: Post) -> None:
    spool = Spool(link)
    made_at = time.time_ns()
    late = replace(post, body=post.body | {"late": True})
    try:
        spool.drain()
        output = link.send(post)["output"]
    except Away:
        # A start would claim a handoff for a session that may be over by then.
        if post.body["capture"] and event.moment not in ("start", "subagent", "before_tool"):
            spool.add(late, made_at)
        raise
    try:
        with open(1, "wb") as stdout:
            stdout.write(output.encode())
    except BrokenPipeError:  # The hook gave up waiting, so the server must say it again.
        link.send(late)


if __name__ == "__main__":
    main()
