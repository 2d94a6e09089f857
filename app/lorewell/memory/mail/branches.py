"""Tells whether a handoff's branch is one that work may still go on in."""

import contextlib

from lorewell.memory.core.identity import Identity


def is_other_branch(identity: Identity | None, branch: str) -> bool:
    """Whether the repository has this branch, and the caller is on another."""
    if not (branch and identity and identity.common_folder) or identity.head()[0] in ("", branch):
        return False
    with contextlib.suppress(OSError, ValueError):
        if (identity.common_folder / "refs/heads" / branch).is_file():
            return True
        packed = (identity.common_folder / "packed-refs").read_text(errors="replace")
        return f" refs/heads/{branch}\n" in packed
    return False
