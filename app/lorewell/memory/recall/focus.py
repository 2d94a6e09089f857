"""Works out a session's current focus: its requests, and the files and identifiers in view."""

import os
import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from lorewell.memory.core.git_files import read_text
from lorewell.memory.core.memory import Memory
from lorewell.memory.recall.asking import subject_asked_about
from lorewell.memory.recall.changed_files import FILE_NAME
from lorewell.memory.sessions import session_store, shell_commands
from lorewell.memory.sessions.markup import relative
from lorewell.memory.sessions.prompts import topic_words
from lorewell.memory.sessions.session_store import CHANGE_KINDS, Event
from lorewell_indexer.wiki.paths import fold

PART_CHARS = 400  # A longer text has several parts, as a plan has.
_EVENTS = 150
_TEXT_CHARS = 4000
_REQUEST_WORDS = 3  # With fewer, a prompt goes on from the one before it.
_SEARCHES = 5
_FILES = 3
_IDENTIFIERS = 40
# A name of several words, which prose does not hold by chance.
_COMPOUND = r"(?=\w*(?:[A-Za-z0-9]_[A-Za-z0-9]|[a-z0-9][A-Z]|[a-z]\d[a-z]))[A-Za-z_]\w{4,80}"
_URL = re.compile(r"\bhttps?://\S+")
_IDENTIFIER = re.compile(rf"\b{_COMPOUND}\b")
_DEFINED = re.compile(
    rf"\b(?:def|class|func|function|fn|const|type|interface|struct|enum) +(?:\([^)\n]*\) )?"
    rf"({_COMPOUND})|^({_COMPOUND}) *(?::[^=\n]+)?=",
    re.MULTILINE,
)


@dataclass(frozen=True)
class Focus:
    text: str
    read: frozenset[str] = frozenset()  # paths in the checkout, folded
    identifiers: frozenset[str] = frozenset()  # those that the text holds
    defined: frozenset[str] = frozenset()  # the names of the files just read, and of their code
    has_edited: bool = False
    just_read: frozenset[str] = frozenset()
    is_asked: bool = False  # the user asks about the past, so a likely record will do


def on_prompt(memory: Memory, prompt: str, root: str) -> Focus:
    """Work out the session's focus at a prompt, which need not have been stored yet."""
    if subject := subject_asked_about(prompt):
        text = " ".join([subject, *FILE_NAME.findall(prompt)])
        return Focus(text, identifiers=identifiers_in(prompt), has_edited=True, is_asked=True)
    latest = session_store.latest_events(memory, _EVENTS)
    earlier = [
        e.text for e in _since_last_change(latest) if e.kind == "prompt" and e.text != prompt
    ]
    text = _requests([*earlier, prompt])
    return Focus(text, _read(latest, root), identifiers_in(text), has_edited=_has_edited(memory))


def on_looking(memory: Memory, files: Sequence[str], root: str) -> Focus:
    """Work out the session's focus after it read these files or ran a search."""
    latest = session_store.latest_events(memory, _EVENTS)
    searches = [event.text for event in latest if event.kind == "search"]
    commands = (event.text for event in latest[-1:] if event.kind == "command")
    searches += [
        pattern for command in commands for pattern in shell_commands.searched_for(command)
    ]
    searched = "\n".join(searches[-_SEARCHES:])
    prompts = session_store.events_of_kinds(memory, ("prompt",))
    text = _requests([event.text for event in prompts]) or searched
    inside = [file for file in files if not relative(file, root).startswith("/")][:_FILES]
    defined = {os.path.basename(file) for file in inside if "." in os.path.basename(file)}
    for file in inside if memory.caller.is_local else ():
        defined.update(_defined_in(Path(file)))
    just_read = frozenset(fold(relative(file, root)) for file in inside)
    return Focus(
        text,
        _read(latest, root) | just_read,
        identifiers_in(f"{text}\n{searched}"),
        frozenset(defined),
        _has_edited(memory),
        just_read,
    )


def identifiers_in(text: str) -> frozenset[str]:
    return frozenset(list(dict.fromkeys(_IDENTIFIER.findall(text)))[:_IDENTIFIERS])


def _since_last_change(events: list[Event]) -> list[Event]:
    changes = [at for at, event in enumerate(events) if event.kind in CHANGE_KINDS]
    return events[changes[-1] + 1 :] if changes else events


def _has_edited(memory: Memory) -> bool:
    return bool(session_store.events_of_kinds(memory, CHANGE_KINDS))


def _requests(prompts: list[str]) -> str:
    """Join the last prompt with those before it, back to one that makes sense by itself."""
    found = []
    for prompt in reversed(prompts):
        prompt = _URL.sub(" ", prompt)  # Its words are the host's and the repository's.
        words = len(topic_words(prompt))
        found += [prompt] if words else []
        if words >= _REQUEST_WORDS:
            break
    return "\n".join(found)[:_TEXT_CHARS]


def _read(events: list[Event], root: str) -> frozenset[str]:
    paths = (
        relative(event.text, root) for event in _since_last_change(events) if event.kind == "read"
    )
    return frozenset(fold(path) for path in paths if not path.startswith("/"))


def _defined_in(file: Path) -> list[str]:
    found = _DEFINED.findall(read_text(file)) if file.is_file() else []
    return list(dict.fromkeys(declared or assigned for declared, assigned in found))[:_IDENTIFIERS]
