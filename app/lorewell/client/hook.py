"""`lorewell-hook HOST [EVENT]`: relays one event, keeps to a deadline, and always exits 0."""

import os
import select
import sys
import time

from lorewell.client import locations, wire

MAX_EVENT_BYTES = 8_000_000
_INPUT_SECONDS = 0.8
_PICKUP_SECONDS = 0.3
_START_SECONDS = 3.0
_PROMPT_SECONDS = 1.0
_OTHER_SECONDS = 0.5
# A guard that comes late holds nothing, and with no service a process must start.
_GUARD_SECONDS = 3.0
_SHELLS = (b"sh", b"bash", b"dash", b"zsh", b"fish", b"env", b"timeout")
_START_EVENTS = ("sessionstart", "subagentstart", "agentspawn")
_PROMPT_EVENTS = ("userpromptsubmit", "beforeagent", "beforesubmitprompt", "preinvocation")
_GUARD_EVENTS = ("pretooluse", "beforetool")
_BRIEFED = ("resume", "fork")  # starts of a conversation that still holds its briefing


def main() -> None:
    try:
        if answer := _answer(sys.argv[1:3]):
            sys.stdout.buffer.write(answer)
            sys.stdout.buffer.flush()
    except BaseException:  # Any failure here would be the agent's.
        pass
    os._exit(0)


def _answer(arguments: list[str]) -> bytes:
    host, named_event = [*arguments, "", ""][:2]
    if os.environ.get("LOREWELL_CHILD"):  # An agent that Lorewell itself is running.
        read_all(0, time.monotonic() + _INPUT_SECONDS)
        return b""
    key = os.urandom(8).hex()
    os.environ["LOREWELL_HOST_PID"] = _host_pid()
    remote = bool(os.environ.get("LOREWELL_SERVER"))
    module = "lorewell.server_client.hook_worker" if remote else "lorewell.hooks"
    worker = wire.python_command(module, host, named_event, key)
    if locations.service_is_off() and not remote:
        os.execv(worker[0], worker)
    payload = read_all(0, time.monotonic() + _INPUT_SECONDS)[0]
    follow_session_of(payload)
    event = (named_event or _field(payload, b"hook_event_name")).lower()
    starts = event in _START_EVENTS
    prompts = event in _PROMPT_EVENTS
    # Grok hears of its briefing and its prompt only after a tool.
    prompts |= event == "posttooluse" and "GROK_HOOK_EVENT" in os.environ
    wait = _START_SECONDS if starts else _PROMPT_SECONDS if prompts else _OTHER_SECONDS
    wait = _GUARD_SECONDS if (guards := event in _GUARD_EVENTS) else wait
    deadline = time.monotonic() + wait
    wiki = locations.wiki()
    message = {
        "kind": "hook",
        "host": host,
        "event": named_event,
        "key": key,
        "payload": payload,
        "starts": starts,
    }
    answer: bytes | None = None
    if remote:
        answer = _run_worker(worker, payload, deadline)
    elif connection := wire.request(wiki, message, _PICKUP_SECONDS):
        try:
            connection.settimeout(max(0.01, deadline - time.monotonic()))
            answer = wire.receive(connection)["output"]
        except OSError:  # The key keeps the event from being stored twice.
            _run_worker(worker, payload, 0)
    else:
        answer = _run_worker(worker, payload, deadline if starts or prompts or guards else 0)
        wire.start_service(wiki)
    if answer is None and event == "sessionstart" and _field(payload, b"source") not in _BRIEFED:
        from lorewell.client import last_briefing

        cwd = _field(payload, b"cwd")
        persona = os.environ.get("LOREWELL_PERSONA", "")
        file = last_briefing.file_for(locations.home(), wiki, host, cwd, persona)
        return last_briefing.read(file)
    return answer or b""


def follow_session_of(payload: bytes) -> None:
    names = (b"session_id", b"sessionId", b"conversation_id")
    locations.follow_session(next(filter(None, (_field(payload, name) for name in names)), ""))


def _host_pid() -> str:
    """Return the host's process id: the nearest ancestor that is not a shell.

    With it, a killed host can be found dead.
    """
    pid = b"%d" % os.getppid()
    try:
        while True:
            with open(b"/proc/%s/stat" % pid, "rb", buffering=0) as stream:
                name, _, rest = stream.read().partition(b"(")[2].rpartition(b")")
            if name not in _SHELLS:
                return pid.decode()
            pid = rest.split()[1]
    except OSError:
        return ""


def _run_worker(command: list[str], payload: bytes, deadline: float) -> bytes | None:
    """Answer the event in a detached process, which stores it redacted and uses keywords alone."""
    (its_input, our_output), (our_input, its_output) = os.pipe(), os.pipe()
    wire.spawn(command, {"LOREWELL_KEYWORD_ONLY": "1"}, its_input, its_output)
    os.close(its_input)
    os.close(its_output)
    with open(our_output, "wb") as stream:
        stream.write(payload)
    answer, whole = read_all(our_input, deadline)
    return answer if whole else None


def read_all(descriptor: int, deadline: float) -> tuple[bytes, bool]:
    """Read until the end or the deadline, cut just past the size limit. Say if it ended."""
    pieces: list[bytes] = []
    size = 0
    while (left := deadline - time.monotonic()) > 0 and select.select([descriptor], [], [], left)[
        0
    ]:
        piece = os.read(descriptor, 1 << 16)
        if not piece:
            return b"".join(pieces), True
        if size <= MAX_EVENT_BYTES:
            pieces.append(piece)
        size += len(piece)
    return b"".join(pieces), False


def _field(payload: bytes, name: bytes) -> str:
    """A plain string from the JSON, read just well enough to choose a deadline or a file."""
    at = payload.find(b'"%s"' % name)
    pieces = payload[at : at + 2000].split(b'"') if at >= 0 else []
    return pieces[3].decode(errors="replace") if len(pieces) > 3 else ""
