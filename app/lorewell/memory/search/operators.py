"""Reads `path:` and `-word` out of a query that someone typed. In pasted text they are words."""

import re
from dataclasses import dataclass, replace
from functools import cache

from lorewell.memory.core.memory import Memory
from lorewell.memory.search.reach import Reach, filter_for
from lorewell.memory.text.data_files import table_beside
from lorewell_indexer.index.lookup import Filter
from lorewell_indexer.search.query import Query
from lorewell_indexer.wiki.paths import fold

_OPERATOR = re.compile(
    r"""(?<!\S)(?:
        (?P<negated>-?)path:(?:["“](?P<folder>[^"“”]+)["”]|(?P<path>[^\s"“”:/~.$]\S*+))
        | -["“](?P<phrase>[^"“”]+)["”]
        | -(?P<word>[^\W\d_](?:[\w-]+\w|(?<![A-Za-z])\w*))
    )(?!\S)""",
    re.IGNORECASE | re.VERBOSE,
)
_QUOTED = re.compile(r'["“][^"“”]*["”]')
# Another option, a second line, or the punctuation of a shell or of an error message.
_PASTED = re.compile(r"(?<!\S)-\S|\S\s*\n\s*\S|[|=$;<>{}\[\]\\`]|&&|:\s|(?<!\S)[.~/]+(?:/|\s)")
_MAX_TYPED_WORDS = 16
_PAGES_ASKED = 10


@dataclass(frozen=True)
class Narrowed:
    text: str  # what is left to search for, which may be nothing
    reach: Reach
    excluded: tuple[str, ...] = ()


def read(memory: Memory, text: str, reach: Reach, has_filters: bool = False) -> Narrowed:
    """Apply a query's `path:` and `-word` operators to the reach, and return what text is left.

    A query of only `-word` is a search for that option, unless it `has_filters` besides."""
    quoted = [found.span() for found in _QUOTED.finditer(text)]
    operators = [
        found
        for found in _OPERATOR.finditer(text)
        if not any(start < found.start() < end for start, end in quoted)
    ]
    rest = _QUOTED.sub(" quoted ", _without(text, operators))
    if not operators or _PASTED.search(rest) or len(rest.split()) > _MAX_TYPED_WORDS:
        return Narrowed(text, reach)
    is_alone = not (rest.strip() or has_filters or any(not found["word"] for found in operators))
    operators = [
        found
        for found in operators
        if not found["word"] or not (is_alone or _is_option(memory, text, found, reach))
    ]
    excluded = []
    for found in operators:
        if words := found["word"] or found["phrase"]:
            excluded.append(words)
            reach = replace(reach, without=reach.without | memory.wiki.index.holding(words))
            continue
        wanted = fold(found["folder"] or found["path"])
        known = _paths(memory, reach)
        paths = frozenset(path for folded, path in known if wanted in folded)
        if found["negated"]:
            reach = replace(reach, without=reach.without | paths)
        else:
            reach = replace(reach, only=paths if reach.only is None else paths & reach.only)
    return Narrowed(_without(text, operators).lstrip(), reach, tuple(excluded))


def _without(text: str, operators: list[re.Match[str]]) -> str:
    for found in reversed(operators):
        text = text[: found.start()] + text[found.end() :]
    return text


def _is_option(memory: Memory, text: str, found: re.Match[str], reach: Reach) -> bool:
    """Whether `-word` is a command's option: it follows a program, or a top hit spells it so."""
    if not _before_options().isdisjoint(text[: found.start()].lower().split()):
        return True
    within = filter_for(memory, reach, guidance=True)
    query = Query(f'{text} "{found["word"]}"', exact=True)
    spelled = re.compile(rf"(?<![^\s`'\"(=]){re.escape(found[0])}(?![\w-])")
    matches = memory.wiki.index.search(query, within, _PAGES_ASKED).found
    return any(spelled.search(f"{match.entry.title} {match.body}") for match in matches)


def _paths(memory: Memory, reach: Reach) -> list[tuple[str, str]]:
    """Each path in the reach's folders, as (folded path, path)."""
    within = Filter(filter_for(memory, reach).folders)
    return memory.wiki.derived(
        ("paths", within), lambda: [(fold(p), p) for p in memory.lookup.revisions(within)]
    )


@cache
def _before_options() -> frozenset[str]:
    return frozenset(table_beside(__file__)["before_options"].split())
