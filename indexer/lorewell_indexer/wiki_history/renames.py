"""Recognises the pages that another program has moved."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Iterator
from dataclasses import dataclass

from lorewell_indexer.wiki.page import parse_page
from lorewell_indexer.wiki.paths import stem

Changes = dict[str, tuple[bytes | None, bytes | None]]
_ALIKE = 0.5
# Past this many pairs, only files of one name are compared line by line.
_MOST_PAIRS = 250_000


@dataclass(frozen=True)
class _Version:
    path: str
    data: bytes
    id: str
    lines: frozenset[str]  # of the body alone, since pages from one template share a header


def find_moves(changes: Changes) -> dict[str, str]:
    """Detect moved files, as old path to new, from every file's content before and after.

    A file whose text was wholly replaced may have moved too, and left its name to another."""
    is_added = any(before is None for before, _ in changes.values())
    is_removed = any(after is None for _, after in changes.values())
    had_any = any(before for before, _ in changes.values())
    if len(changes) < 2 or not had_any or not (is_added or is_removed):
        return {}
    sources: list[_Version] = []
    targets: list[_Version] = []
    for path, pair in sorted(changes.items()):
        old, new = (_version(path, data) if data else None for data in pair)
        if not (old and new and _is_same_page(old, new)):
            sources += [old] if old else []
            targets += [new] if new else []
    moves: dict[str, str] = {}
    taken: set[str] = set()

    def pair_up(candidates: Iterable[tuple[_Version, _Version]]) -> None:
        for old, new in candidates:
            if old.path not in moves and new.path not in taken and old.path != new.path:
                moves[old.path] = new.path
                taken.add(new.path)

    pair_up(_sharing(sources, targets, lambda version: (version.data, stem(version.path))))
    pair_up(_sharing(sources, targets, lambda version: version.data))
    pair_up(_sharing(sources, targets, lambda version: version.id))
    gone = [old for old in sources if changes[old.path][1] is None and old.path not in moves]
    added = [new for new in targets if changes[new.path][0] is None and new.path not in taken]
    pair_up(_most_alike_first(gone, added))
    return moves


def are_plain_edits(changes: Changes) -> bool:
    """Whether each file is still the page that it was, and so no end of any move."""
    return all(
        before and after and _is_same_page(_version(path, before), _version(path, after))
        for path, (before, after) in changes.items()
    )


def _version(path: str, data: bytes) -> _Version:
    page = parse_page(path, data)
    lines = frozenset(filter(None, map(str.strip, page.body.splitlines())))
    return _Version(path, data, page.fields.text("id"), lines)


def _is_same_page(old: _Version, new: _Version) -> bool:
    return old.id == new.id if old.id and new.id else _likeness(old, new) >= _ALIKE


def _likeness(old: _Version, new: _Version) -> float:
    """The share of their text that is in lines which both have."""
    total = sum(map(len, old.lines)) + sum(map(len, new.lines))
    return 2 * sum(map(len, old.lines & new.lines)) / total if total else 0


def _sharing(
    sources: list[_Version], targets: list[_Version], key: Callable[[_Version], Hashable]
) -> Iterator[tuple[_Version, _Version]]:
    groups = defaultdict(list)
    for new in targets:
        groups[key(new)].append(new)
    return ((old, new) for old in sources if key(old) for new in groups[key(old)])


def _most_alike_first(
    gone: list[_Version], added: list[_Version]
) -> list[tuple[_Version, _Version]]:
    are_many = len(gone) * len(added) > _MOST_PAIRS
    pairs = _sharing(gone, added, lambda version: stem(version.path) if are_many else "any")
    return sorted((p for p in pairs if _is_same_page(*p)), key=lambda pair: -_likeness(*pair))
