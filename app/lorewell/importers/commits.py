"""What a git log teaches: the approaches that were reverted, and where the work has been."""

import re
from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

from lorewell.importers.records import moment
from lorewell.memory.text.agent_text import one_line
from lorewell_indexer.wiki.git import Git

_DEPTH, _LISTED, _REVERTS, _FILES = 1000, 25, 20, 10
_REVERTED = re.compile(r"This reverts commit ([0-9a-f]{7,40})\b.*")
_REVERT_SUBJECT = re.compile(r'revert(?:\([^)]*\))?:? "?(.*?)"?(?: \(#\d+\))?', re.I)
_TRAILER = re.compile(r"^[\w-]+-(?:by|id): .*$", re.I | re.M)
Page = tuple[str, str, str, dict[str, Any]]  # key, title, text and header


@dataclass(frozen=True)
class Commit:
    id: str
    time: str
    subject: str
    body: str
    files: list[str]


def recent(git: Git, redact: Callable[[str], str], allowed: Callable[[str], bool]) -> list[Commit]:
    """The latest commits, newest first, without those that touch a path that is not allowed."""
    flags = (f"-{_DEPTH}", "-z", "--no-merges", "--no-renames", "--name-only")
    output = git.run("log", *flags, "--format=%x00%x00%H %at%n%B", ok=(0, 128))
    found, is_allowed = [], dict[str, bool]()
    for entry in re.split(r"\0\0(?=[0-9a-f]{40,64} \d+\n)", output.decode(errors="replace"))[1:]:
        message, *names = entry.split("\0")
        stamp, subject, body = [*redact(message).split("\n", 2), "", ""][:3]
        files = [name for written in names if (name := written.strip("\n"))]
        is_allowed |= {name: allowed(name) for name in files if name not in is_allowed}
        if all(is_allowed[name] for name in files):
            own_id, time = stamp.split()
            body = _TRAILER.sub("", body).strip()
            found.append(Commit(own_id, moment(int(time)), subject[:300], body, files))
    return found


def pages(log: list[Commit], project: str) -> Iterator[Page]:
    yield from list(_abandoned(log))[:_REVERTS]
    if not log:
        return
    busiest = Counter(name for commit in log for name in commit.files).most_common(_FILES)
    lines = [f"Most often changed: {', '.join(f'`{name}`' for name, _ in busiest)}.", ""]
    for commit in log[:_LISTED]:
        why = one_line(_REVERTED.sub("", commit.body), 200)
        lines.append(f"- {commit.time[:10]} `{commit.id[:7]}` {commit.subject}{why and f': {why}'}")
    fields = {"type": "reference", "basis": "observed", "created": log[0].time, "priority": "3"}
    yield "history", f"Recent history of {project}", "\n".join(lines).strip(), fields


def _abandoned(log: list[Commit]) -> Iterator[Page]:
    """The approaches that were reverted. A revert that was itself reverted abandons nothing."""
    undone: list[str] = []
    for commit in log:
        named, subject = _REVERTED.search(commit.body), _REVERT_SUBJECT.fullmatch(commit.subject)
        if not (named or subject) or commit.id.startswith(tuple(undone)):
            continue
        undone += [named[1]] if named else []
        original = next((c for c in log if named and c.id.startswith(named[1])), None)
        tried = original.subject if original else subject[1] if subject else commit.subject
        if _REVERT_SUBJECT.fullmatch(tried) or (original and _REVERTED.search(original.body)):
            continue
        lines = [f"This was tried, and reverted on {commit.time[:10]} in `{commit.id[:7]}`."]
        if original and original.body:
            lines.append(f"**The idea:** {one_line(original.body, 500)}")
        if why := one_line(_REVERTED.sub("", commit.body), 800):
            lines.append(f"**Why it was reverted:** {why}")
        refs = [c.id[:12] for c in (commit, original) if c]
        fields = {"type": "abandoned", "basis": "observed", "created": commit.time, "refs": refs}
        header = fields | {"files": commit.files[:_FILES]}
        yield commit.id[:12], f"Abandoned: {tried}", "\n\n".join(lines), header
