"""Rewords instructions for agents that are given another tool's names for the MCP tools."""

import re
from functools import cache
from typing import Any

from lorewell.memory.text.data_files import table_beside

SETTING = "LOREWELL_TOOLS"  # tells a hook which set its host was given


def instructions(tools: str) -> str:
    return str(_table()[tools]["instructions"])


def skill(tools: str, name: str) -> str:
    return str(_table()[tools]["skills"][name])


def renamed(text: str, tools: str) -> str:
    """Replace the default tool names in a briefing or a recall with those of this set."""
    if not tools or tools not in _table():
        return text
    names: dict[str, str] = _table()[tools]["renamed"]
    return re.sub(rf"\b(?:{'|'.join(names)})\b", lambda found: names[found[0]], text)


@cache
def _table() -> dict[str, Any]:
    return table_beside(__file__)
