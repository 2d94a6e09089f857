"""Writes the manual page, in roff, from the tree of commands."""

import json
from collections.abc import Iterator
from typing import Any

from lorewell import __version__
from lorewell.memory.settings import config_edits
from lorewell.memory.text.data_files import table_beside

_ENVIRONMENT: dict[str, str] = table_beside(__file__)
_FILES = {"~/lorewell": "The wiki, by default.", "~/.lorewell/config.toml": "The settings."}


def manual_page(context: Any) -> str:
    root = context.command
    lines = [f'.TH LOREWELL 1 "" "Lorewell {__version__}"', ".SH NAME"]
    lines += ["lorewell \\- long-term memory for coding agents", ".SH SYNOPSIS", ".B lorewell"]
    lines += ["[OPTIONS] [COMMAND]", ".SH DESCRIPTION", _text(root.help)]
    lines += [".SH OPTIONS", *_parameters(root, context), ".SH COMMANDS"]
    lines += _commands(root, context, "")
    sections = {"SETTINGS": _settings(), "ENVIRONMENT": _ENVIRONMENT, "FILES": _FILES}
    for heading, terms in sections.items():
        lines += [f".SH {heading}", *(_term(*pair) for pair in terms.items())]
    return "\n".join(lines)


def _settings() -> dict[str, str]:
    meanings = config_edits.meanings()
    defaults = config_edits.defaults()
    return {f"{key} = {json.dumps(value)}": meanings[key] for key, value in defaults.items()}


def _commands(group: Any, context: Any, prefix: str) -> Iterator[str]:
    for name, command in sorted(getattr(group, "commands", {}).items()):
        if not command.hidden:
            usage = " ".join([prefix + name, *command.collect_usage_pieces(context)])
            yield from (f".SS {_text(usage)}", _text(command.help or ""))
            yield from _parameters(command, context)
            yield from _commands(command, context, f"{prefix}{name} ")


def _parameters(command: Any, context: Any) -> Iterator[str]:
    records = (parameter.get_help_record(context) for parameter in command.params)
    return (_term(*record) for record in records if record)


def _term(name: str, meaning: str) -> str:
    return f".TP\n\\fB{_text(name)}\\fR\n{_text(meaning)}"


def _text(text: str) -> str:
    """`\\&` keeps a leading dot from being read as a request."""
    return "\\&" + " ".join(text.split()).replace("\\", "\\e").replace("-", "\\-")
