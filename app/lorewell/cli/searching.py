"""Runs a search through the service, or here if that fails.

Loading the argument parser takes several times as long as the rest of a search, so the commonest
forms are recognised without it.
"""

import sys

from lorewell.client import locations, wire
from lorewell_indexer.errors import LorewellError

_PICKUP_SECONDS, _ANSWER_SECONDS = 1.0, 15.0
_SWITCHES = {"--json": "as_json", "--explain": "explain", "--all": "all_projects"}


def plain_search(arguments: list[str]) -> dict[str, object] | None:
    """The options of a search that has only the commonest flags; None for anything else."""
    if arguments[:1] != ["search"]:
        return None
    options: dict[str, object] = {}
    words: list[str] = []
    rest = iter(arguments[1:])
    for argument in rest:
        if argument == "--":
            words += rest
        elif argument in _SWITCHES:
            options[_SWITCHES[argument]] = True
        elif argument in ("--limit", "-n") and (limit := next(rest, "")).isdecimal():
            options["limit"] = int(limit[:10])
        elif argument.startswith("-"):
            return None
        else:
            words.append(argument)
    return options | {"words": words} if words else None


def run_search(options: dict[str, object]) -> None:
    """The options are fields of `service.searching.Search`."""
    wiki, options = locations.wiki(), options | {"styled": sys.stdout.isatty()}
    answer = None
    # An LLM may outlast the wait for the service, and would then be paid twice.
    if not locations.service_is_off() and not options.get("expand"):
        message = {"kind": "search", "options": options}
        answer = wire.ask(wiki, message, _PICKUP_SECONDS, _ANSWER_SECONDS)
        if answer is None:
            wire.start_service(wiki)
    if answer is None:
        from lorewell.cli.opening import open_memory
        from lorewell.service.searching import answer_search

        answer = answer_search(open_memory(), options)
    if "error" in answer:
        raise LorewellError(answer["error"])
    print(answer["output"], end="", flush=True)
    print(answer["remarks"], end="", file=sys.stderr)
