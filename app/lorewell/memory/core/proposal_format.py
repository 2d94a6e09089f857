"""The file that holds a proposal: Markdown, with each file's new text in a fenced block."""

import hashlib
import json
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from lorewell_indexer.errors import Invalid
from lorewell_indexer.wiki.edits import new_page
from lorewell_indexer.wiki.mounts import checked_anywhere
from lorewell_indexer.wiki.page import revision_of

_OPENING = re.compile(r"(~{4,}+)markdown (\{.*)")
_BOM = "\ufeff"
_INTRODUCTION = "This is not in force. Keep or discard it with `lorewell inbox`.\n"


@dataclass(frozen=True)
class Step:
    """What happens to one file."""

    action: str  # add, change, move or delete
    path: str
    base: str = ""  # the revision that the step was made against; none for a new file
    text: str | None = None  # None when a file is deleted, or moved as it is
    to: str = ""  # where a move leads

    @property
    def label(self) -> str:
        return f"{self.action.capitalize()} {self.path}" + (f" to {self.to}" if self.to else "")


def base_of(data: bytes | None) -> str:
    """The revision that a step names for a file with this content."""
    return "" if data is None else revision_of(data)


def proposal_id(steps: Sequence[Step]) -> str:
    """A hash of the steps, so that they get the same id on a retry and on another machine."""
    return hashlib.sha256("".join(map(_block, steps)).encode()).hexdigest()[:8]


def render(fields: Mapping[str, str], steps: Sequence[Step]) -> str:
    return new_page(fields, _INTRODUCTION) + "".join(map(_block, steps))


def parse(text: str) -> list[Step]:
    if text.partition("\n")[0].endswith("\r"):  # An editor has changed every line end.
        text = text.replace("\r\n", "\n")
    lines = iter(text.split("\n"))
    try:
        steps = [
            _step(json.loads(found[2]), _until(found[1], lines))
            for line in lines
            if (found := _OPENING.fullmatch(line))
        ]
    except (ValueError, KeyError, RecursionError):
        raise Invalid("the opening line of a block is damaged") from None
    if not steps:
        raise Invalid("it holds no block")
    return steps


def _block(step: Step) -> str:
    text = step.text or ""
    # These three are written beside the text, where no editor can lose them.
    form = {
        "bom": text.startswith(_BOM),
        "crlf": 0 < text.count("\r\n") == text.count("\n"),
        "unended": step.text is not None and not text.endswith("\n"),
    }
    text = text.removeprefix(_BOM)
    text = text.replace("\r\n", "\n") if form["crlf"] else text
    text += "\n" if form["unended"] else ""
    facts = {"action": step.action, "path": step.path, "to": step.to, "base": step.base, **form}
    written = json.dumps({key: value for key, value in facts.items() if value}, ensure_ascii=False)
    fence = "~" * max([4, *(len(run) + 1 for run in re.findall("~+", text))])
    return f"\n## {' '.join(step.label.split())}\n\n{fence}markdown {written}\n{text}{fence}\n"


def _until(fence: str, lines: Iterator[str]) -> str:
    taken: list[str] = []
    for line in lines:
        if line.rstrip() == fence:
            return "".join(taken)
        taken.append(f"{line}\n")
    raise Invalid("a block is not closed")


def _step(facts: dict[str, Any], content: str) -> Step:
    action = facts["action"]
    path = checked_anywhere(str(facts["path"]))
    if action not in ("add", "change", "move", "delete"):
        raise Invalid(f"{action!r} is not an action")
    text = content.removesuffix("\n") if facts.get("unended") else content
    text = text.replace("\n", "\r\n") if facts.get("crlf") else text
    text = _BOM + text if facts.get("bom") else text
    has_text = action in ("add", "change") or (action == "move" and content)
    to = checked_anywhere(str(facts["to"])) if action == "move" else ""
    return Step(action, path, str(facts.get("base", "")), text if has_text else None, to)
