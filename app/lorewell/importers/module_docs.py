"""Extracts the first sentence of each package's own documentation in a repository."""

import contextlib
import re
from collections.abc import Iterable
from pathlib import Path

from lorewell.memory.text.agent_text import one_line
from lorewell.memory.text.excerpts import sentences

_FILES = re.compile(
    r"(?:.*/)?(?:__init__\.py|lib\.rs|mod\.rs|main\.rs|doc\.go|package-info\.java|index\.[jt]s)"
    r"|.+/readme\.md",
    re.IGNORECASE,
)
_OTHERS = re.compile(r"(?:^|/)(?:tests?|vendor|third_party|fixtures|examples?)/")
_OPENING = re.compile(
    r'''\A(?:#[^\n]*\n|\s)*(?:[rR]?"""(?P<text>.*?)"""|/\*\*(?P<block>.*?)\*/)'''
    r"|^(?P<lines>(?://!|// Package ).*?)(?=\n[^/]|\Z)",
    re.DOTALL | re.MULTILINE,
)
_PROSE = re.compile(r"^[^\W\d_].*?(?=\n\s*\n|\Z)", re.DOTALL | re.MULTILINE)
_MARKS = re.compile(r"^\s*(?://!?|\*)", re.MULTILINE)
_LICENCE = re.compile(r"copyright|licen[cs]e", re.IGNORECASE)
_MOST = 60
_READ_CHARS = 4000
_LINE_CHARS = 160


def among(paths: Iterable[str]) -> list[str]:
    """Pick the files that document their folder, the outermost first."""
    found = (path for path in paths if _FILES.fullmatch(path) and not _OTHERS.search(path))
    return sorted(found, key=lambda path: (path.count("/"), path))


def summaries(root: Path, paths: Iterable[str]) -> list[str]:
    lines: dict[str, str] = {}
    for path in paths:
        folder = path.rpartition("/")[0] or "."
        if len(lines) < _MOST and folder not in lines and (said := _first_sentence(root / path)):
            lines[folder] = f"- `{folder}`: {one_line(said, _LINE_CHARS)}"
    return sorted(lines.values())


def _first_sentence(file: Path) -> str:
    text = ""
    with contextlib.suppress(OSError):
        text = "" if file.is_symlink() else file.read_text("utf-8-sig", "replace")[:_READ_CHARS]
    if file.suffix.lower() == ".md":
        said = found[0] if (found := _PROSE.search(text)) else ""
    else:
        said = "".join(filter(None, found.groups())) if (found := _OPENING.search(text)) else ""
    first = next(iter(sentences(" ".join(_MARKS.sub("", said).split()))), "")
    return "" if _LICENCE.search(first) else first
