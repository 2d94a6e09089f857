"""Matches a page's `files` against paths in a checkout."""

import fnmatch
import re
from collections.abc import Iterable

_BRACES = re.compile(r"\{([^{}]*,[^{}]*)\}")
_MAX_SPELLINGS = 64


def matching(patterns: Iterable[str], paths: Iterable[str]) -> list[str]:
    """The paths that match any of the globs.

    `*` stays within a folder, `**` crosses folders, and a folder stands for all it holds. A pattern
    with no slash, such as `*.sql`, matches in any folder."""
    split = [_parts(spelling) for pattern in patterns for spelling in _spellings(pattern)]
    return [path for path in paths if any(_matches(parts, path) for parts in split if parts)]


def _spellings(pattern: str) -> list[str]:
    done: list[str] = []
    waiting = [pattern]
    while waiting and len(done) + len(waiting) <= _MAX_SPELLINGS:
        text = waiting.pop()
        if found := _BRACES.search(text):
            start = text[: found.start()]
            end = text[found.end() :]
            waiting += (start + choice.strip() + end for choice in found[1].split(","))
        else:
            done.append(text)
    return done + waiting


def _parts(pattern: str) -> list[str]:
    pattern = pattern.strip().replace("\\", "/")
    parts = [part for part in pattern.split("/") if part not in ("", ".")]
    return ["**", *parts] if parts and "/" not in pattern else parts


def _matches(parts: list[str], path: str) -> bool:
    names = path.split("/")
    reached = {0}  # how many of the path's names the parts so far can have used
    for part in parts:
        if part == "**":
            reached = set(range(min(reached), len(names) + 1))
        else:
            # `[id].tsx` is more often a file's name than a set of letters.
            reached = {
                at + 1
                for at in reached
                if at < len(names) and (names[at] == part or fnmatch.fnmatchcase(names[at], part))
            }
        if not reached:
            return False
    return True
