"""Makes pages from a git log: the approaches that were reverted, and where the work has been."""

from collections import Counter
from collections.abc import Callable, Iterator
from typing import Any

from lorewell.importers.records import moment
from lorewell.memory.repo_history.log import Commit, commit_ids, read_commits
from lorewell.memory.text.agent_text import one_line
from lorewell.memory.text.commit_messages import own_words, reverted_id, reverted_subject
from lorewell_indexer.wiki_history.git import Git

_DEPTH = 1000
_LISTED = 25
_REVERTS = 20
_FILES = 10
Page = tuple[str, str, str, dict[str, Any]]  # key, title, text and header


def recent(git: Git, screen: Callable[[Commit], Commit]) -> list[Commit]:
    """The latest commits that `screen` lets through, newest first."""
    commits = map(screen, read_commits(git, commit_ids(git, _DEPTH, "--no-merges", "HEAD")))
    return [commit for commit in commits if commit.subject]


def pages(log: list[Commit], project: str) -> Iterator[Page]:
    yield from list(_abandoned(log))[:_REVERTS]
    if not log:
        return
    busiest = Counter(name for commit in log for name in commit.files).most_common(_FILES)
    lines = [f"Most often changed: {', '.join(f'`{name}`' for name, _ in busiest)}.", ""]
    for commit in log[:_LISTED]:
        why = one_line(own_words(commit.body), 200)
        lines.append(
            f"- {moment(commit.time)[:10]} `{commit.id[:7]}` {commit.subject}{why and f': {why}'}"
        )
    fields = {
        "type": "reference",
        "basis": "observed",
        "created": moment(log[0].time),
        "priority": "3",
    }
    yield "history", f"Recent history of {project}", "\n".join(lines).strip(), fields


def _abandoned(log: list[Commit]) -> Iterator[Page]:
    """The approaches that were reverted. A revert that was itself reverted abandons nothing."""
    undone: list[str] = []
    for commit in log:
        named = reverted_id(commit.body)
        subject = reverted_subject(commit.subject)
        if not (named or subject) or commit.id.startswith(tuple(undone)):
            continue
        undone += [named] if named else []
        original = next((c for c in log if named and c.id.startswith(named)), None)
        tried = original.subject if original else subject or commit.subject
        if reverted_subject(tried) or (original and reverted_id(original.body)):
            continue
        lines = [
            f"This was tried, and reverted on {moment(commit.time)[:10]} in `{commit.id[:7]}`."
        ]
        if original and original.body:
            lines.append(f"**The idea:** {one_line(original.body, 500)}")
        if why := one_line(own_words(commit.body), 800):
            lines.append(f"**Why it was reverted:** {why}")
        refs = [c.id[:12] for c in (commit, original) if c]
        fields = {
            "type": "abandoned",
            "basis": "observed",
            "created": moment(commit.time),
            "refs": refs,
        }
        header = fields | {"files": commit.files[:_FILES]}
        yield commit.id[:12], f"Abandoned: {tried}", "\n\n".join(lines), header
