"""Tells whether a handoff's branch is one that work may still go on in."""

from lorewell.memory.core.identity import Identity


def is_other_branch(identity: Identity | None, branch: str) -> bool:
    """Whether the repository has this branch, and the caller is on another."""
    git = identity.git if identity and branch else None
    return bool(git and git.head()[0] not in ("", branch) and git.has_branch(branch))
