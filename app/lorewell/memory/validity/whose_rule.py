"""Which pages an agent is given as the user's rules."""

import contextlib
from collections.abc import Iterable

from lorewell.memory.core import authorship
from lorewell.memory.core.memory import Memory
from lorewell_indexer.wiki.page import Entry, Page, parse_page
from lorewell_indexer.wiki_history.commits import read_diffs
from lorewell_indexer.wiki_history.git import GitError

_MAX_PATHS = 200  # on one command line


def users_rules(memory: Memory, entries: Iterable[Entry]) -> set[str]:
    """The paths of the rules whose present words a person wrote or confirmed."""
    rules = [entry for entry in entries if authorship.is_rule(entry.fields)]
    bodies = memory.lookup.bodies(entry.path for entry in rules) if rules else {}
    own = [entry for entry in rules if authorship.is_users_rule(entry, bodies.get(entry.path, ""))]
    unmarked = {
        entry.path: authorship.digest(entry, bodies.get(entry.path, ""))
        for entry in own
        if entry.fields.keys().isdisjoint((authorship.APPROVED, authorship.UNCONFIRMED))
    }
    return {entry.path for entry in own} - _reworded_by_agents(memory, unmarked)


def last_users_version(memory: Memory, path: str) -> Page | None:
    """A rule as it was before agents reworded it, if it was the user's then."""
    marked = set()  # What a file tool wrote is in history before its mark is.
    with contextlib.suppress(GitError):
        for _, old, new in reversed(versions(memory, [path])):
            if old is None:
                break
            if authorship.is_unconfirmed(new, new.body):
                marked.add(authorship.digest(new, new.body))
            is_marked = authorship.digest(old, old.body) in marked
            if authorship.is_users_rule(old, old.body) and not is_marked:
                return old
    return None


def _reworded_by_agents(memory: Memory, digests: dict[str, str]) -> set[str]:
    """The unmarked rules that history shows an agent reworded. Each answer is cached.

    Release 0.1.0 left no mark."""
    state = memory.wiki.state
    keys = {path: f"agent's words:{digest}" for path, digest in digests.items()}
    known = {path: state.get(key) for path, key in keys.items()}
    unknown = [path for path, answer in known.items() if answer is None][:_MAX_PATHS]
    with contextlib.suppress(GitError):
        by_agent = {}
        for kind, old, new in versions(memory, unknown):
            words = authorship.digest(new, new.body)
            if old and words != authorship.digest(old, old.body):
                by_agent[words] = kind == "agent"
        for path in unknown:
            known[path] = by_agent.get(digests[path], False)
            state.set(keys[path], known[path])
    return {path for path, is_agents in known.items() if is_agents}


def versions(memory: Memory, paths: list[str]) -> list[tuple[str, Page | None, Page]]:
    """Each commit to these pages, oldest first: its kind, and the page before and after."""
    git = memory.wiki.git
    if not paths or not git.head():
        return []
    found = [
        (diff.commit.note.kind, path, blobs)
        for diff in read_diffs(git, "HEAD", paths=paths)
        for path, blobs in diff.files.items()
        if blobs[1]
    ]
    names = sorted({name for _, _, blobs in found for name in blobs if name})
    data = dict(zip(names, git.objects(names), strict=True))
    return [
        (
            kind,
            parse_page(path, data[old] or b"") if old else None,
            parse_page(path, data[new] or b""),
        )
        for kind, path, (old, new) in found
    ]
