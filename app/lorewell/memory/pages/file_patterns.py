"""Makes a page's `files` patterns relative to the top of the checkout, as they are matched."""

import os
from pathlib import Path

from lorewell.memory.core import project_match
from lorewell.memory.core.identity import identify, is_too_broad
from lorewell.memory.core.memory import Memory
from lorewell.memory.core.scopes import Scope
from lorewell.memory.text.globs import matching
from lorewell.memory.validity.checkouts import Checkouts
from lorewell_indexer.wiki_history.git import GitError

_MAX_NAMED = 5


def from_checkout(
    memory: Memory, scope: Scope | None, patterns: list[str]
) -> tuple[list[str], list[str]]:
    """The patterns for a page in this scope, and a remark on those that match no file."""
    if not memory.caller.is_local:
        full = [pattern for pattern in patterns if pattern.startswith(("/", "~/"))]
        return patterns, _remark("A server matches `files` from the checkout's top. Check", full)
    top = _top_of(memory, scope)
    found = list(dict.fromkeys(_relative(memory, top, pattern) for pattern in patterns))
    # A global page may well be about the files of other checkouts.
    unmatched = _unmatched(memory, top, found) if top and scope and scope.project else []
    return found, _remark("No file here matches", unmatched)


def _top_of(memory: Memory, scope: Scope | None) -> Path | None:
    """The top of the caller's checkout or folder, unless the page is another project's."""
    identity = memory.identity
    if identity is None or memory.folder_in_wiki is not None or is_too_broad(identity.folder):
        return None
    if scope and scope.project and memory.scopes.project(scope.project):
        own = project_match.project_of(identity, memory.wiki)
        if own is None or own.project != scope.project:
            return None
        holding = [folder for folder in own.work_folders if identity.folder.is_relative_to(folder)]
        return identity.checkout or next(iter(holding), identity.folder)
    return identity.checkout or identity.folder


def _relative(memory: Memory, top: Path | None, pattern: str) -> str:
    if pattern.startswith(("/", "~/")):
        full = Path(os.path.realpath(os.path.expanduser(pattern)))
        root = top if top and full.is_relative_to(top) else identify(str(full)).checkout
        return full.relative_to(root).as_posix() if root and root != full else pattern
    here = Path(os.path.realpath(memory.caller.cwd))
    if top is None or here == top or "/" not in pattern.rstrip("/"):
        return pattern  # A bare name matches in any folder.
    from_top = _depth(top, pattern)
    from_here = _depth(here, pattern)
    is_dotted = pattern.startswith(("./", "../"))
    if from_here > from_top or (is_dotted and from_here == from_top) or pattern.startswith("../"):
        full = Path(os.path.normpath(here / pattern))
        return full.relative_to(top).as_posix() if top in full.parents else pattern
    return pattern


def _depth(folder: Path, pattern: str) -> int:
    """How many of the pattern's leading names exist in a folder."""
    parts = Path(pattern).parts
    found = (os.path.lexists(folder.joinpath(*parts[: count + 1])) for count in range(len(parts)))
    return sum(found)


def _unmatched(memory: Memory, top: Path, patterns: list[str]) -> list[str]:
    absent = [pattern for pattern in patterns if not os.path.lexists(top / pattern.lstrip("/"))]
    if absent and (checkout := Checkouts(memory).at(str(top))):
        try:
            return [pattern for pattern in absent if not matching([pattern], checkout.files)]
        except GitError:
            return []
    # Without git's list of the files, only a missing first folder is sure.
    return [p for p in absent if "/" in p and p[0] not in "*?[{" and not _depth(top, p.lstrip("/"))]


def _remark(opening: str, patterns: list[str]) -> list[str]:
    more = f" and {len(patterns) - _MAX_NAMED} more" if len(patterns) > _MAX_NAMED else ""
    return [f"{opening} {', '.join(patterns[:_MAX_NAMED])}{more}."] if patterns else []
