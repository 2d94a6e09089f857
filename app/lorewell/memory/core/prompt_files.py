"""Keeps the files that hold prompts from the machine's other users and from the owner's own git."""

import contextlib
import os
import re
from collections.abc import Iterable
from fnmatch import fnmatchcase
from pathlib import Path

from lorewell.client.atomic import write_atomically
from lorewell.memory.core.identity import identify
from lorewell.memory.core.scopes import ARCHIVE, HANDOFFS
from lorewell.memory.core.wiki import Wiki
from lorewell_indexer.wiki.ignoring import OUR_LINE, lines_of

_IN_A_SCOPE = ("sessions/*", "learned/*", f"{HANDOFFS}/auto-*")
_CLOSED = "prompts:closed"  # in local state, once the files of earlier releases are private too


def protect(wiki: Wiki, created: Iterable[str]) -> None:
    """Make prompt files private and git-excluded. Call it after a change, with the new paths."""
    candidates = [p for p in created if any(fnmatchcase(p, f"*/{name}") for name in _IN_A_SCOPE)]
    if not candidates:
        return
    scopes = [f"{top}{folder}" for top in ("", f"{ARCHIVE}/") for folder in wiki.scopes.by_folder]
    files = [wiki.root / p for p in candidates if p.startswith(tuple(f"{s}/" for s in scopes))]
    if not files:
        return
    if not wiki.state.get(_CLOSED, False):
        files += [f for s in scopes for name in _IN_A_SCOPE for f in (wiki.root / s).glob(name)]
        wiki.state.set(_CLOSED, True)
    for file in files:
        with contextlib.suppress(OSError):  # Some disks have no modes.
            file.chmod(file.stat().st_mode & 0o700)
    if not wiki.history.checkout.is_shared:
        with contextlib.suppress(OSError):
            _exclude(wiki.root, scopes)


def _exclude(root: Path, scopes: list[str]) -> None:
    """Add the prompt files to `info/exclude` in the repository around an adopted folder, if any."""
    owners = identify(str(root))
    if not (owners.checkout and owners.common_folder):
        return
    file = owners.common_folder / "info/exclude"
    inside = root.relative_to(owners.checkout)
    folders = (re.sub(r"[\\*?\[]", r"\\\g<0>", (inside / scope).as_posix()) for scope in scopes)
    lines = lines_of(file)
    wanted = (f"/{folder}/{name}" for folder in folders for name in _IN_A_SCOPE)
    if new := [line for line in wanted if line not in lines]:
        added = "".join(f"{OUR_LINE}\n{line}\n" for line in new)
        file.parent.mkdir(exist_ok=True)
        text = "\n".join(lines).rstrip("\n")
        write_atomically(file, os.fsencode(f"{text}\n{added}".lstrip("\n")), 0o644)
