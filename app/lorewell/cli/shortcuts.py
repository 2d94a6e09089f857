"""Runs `search`, `show` and `add` through the service, or here if that fails.

Loading the argument parser takes several times as long as one of those, so their commonest forms
are recognised without it.
"""

import os
import sys

from lorewell.client import agent_marks, locations, wire
from lorewell_indexer.errors import LorewellError

Options = dict[str, object]
_PICKUP_SECONDS = 1.0
_ANSWER_SECONDS = 15.0
_MAX_INPUT_BYTES = 5_000_001  # one more than a page may have
# For each command, the flags that stand alone, and those that take a value.
_SWITCHES = {
    "search": {"--json": "as_json", "--explain": "explain", "--all": "all_projects"},
    "show": {"--json": "as_json"},
    "add": {"--json": "as_json", "--global": "everywhere", "--pin": "pin"},
}
_VALUES = {
    "search": {"--limit": "limit", "-n": "limit"},
    "show": {},
    "add": {"--title": "title", "--type": "page_type", "--project": "project"},
}
_LISTS = {"--tag": "tags", "--files": "files"}  # of `add`


def plain_options(command: str, arguments: list[str]) -> Options | None:
    """The options of a command that has only the commonest flags; None for anything else."""
    if command not in _SWITCHES:
        return None
    options: Options = {}
    lists: dict[str, list[str]] = {}
    words: list[str] = []
    rest = iter(arguments)
    for argument in rest:
        if argument == "--":
            words += rest
        elif argument == "-" or not argument.startswith("-"):
            words.append(argument)
        elif argument in _SWITCHES[command]:
            options[_SWITCHES[command][argument]] = True
        elif (value := next(rest, None)) is None:
            return None
        elif argument in _VALUES[command]:
            options[_VALUES[command][argument]] = value
        elif command == "add" and argument in _LISTS:
            lists.setdefault(_LISTS[argument], []).append(value)
        else:
            return None
    return _with_words(command, {**options, **lists}, words)


def _with_words(command: str, options: Options, words: list[str]) -> Options | None:
    if command == "search":
        limit = str(options.get("limit", 10))
        is_sound = words and limit.isdecimal()
        return options | {"words": words, "limit": int(limit[:10])} if is_sound else None
    if len(words) != 1:
        return None
    if command == "show":
        return options | {"ref": words[0]}
    return options | {"body": words[0]} if "title" in options else None


def run(command: str, options: Options) -> None:
    """The options are those of the command's function in `service.commands`."""
    has_terminal = os.isatty(0) and os.isatty(1)
    locations.follow_session(agent_marks.session_of(os.environ, has_terminal))
    if command == "search":
        options = options | {"styled": sys.stdout.isatty()}
    if options.get("body") == "-":
        options = options | {"body": sys.stdin.buffer.read(_MAX_INPUT_BYTES)}
    # If the service answers late, the second try is known as the same change.
    key = os.urandom(8).hex()
    message = {"kind": command, "options": options, "has_terminal": has_terminal, "key": key}
    answer = None
    # An LLM may outlast the wait and be paid twice. A date is meant in this process's zone.
    if not (locations.service_is_off() or options.get("expand") or options.get("expires")):
        answer = wire.ask(locations.wiki(), message, _PICKUP_SECONDS, _ANSWER_SECONDS)
    if not answer or not answer.keys() & {"output", "error"}:
        from lorewell.cli.opening import open_memory, wake_service
        from lorewell.service.commands import COMMANDS

        memory = open_memory().acting(request_key=key)
        answer = COMMANDS[command](memory, options)
        if command != "show":
            wake_service(memory)
    if "error" in answer:
        raise LorewellError(answer["error"])
    print(answer["output"], end="", flush=True)
    print(answer["remarks"], end="", file=sys.stderr)
