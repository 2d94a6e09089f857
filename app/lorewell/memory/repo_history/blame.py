"""Asks git which commits made a file, some of its lines, or an identifier. Newest first."""

import re

from lorewell_indexer.errors import Invalid
from lorewell_indexer.wiki_history.git import Git, GitError

_MOST = 40
_MAX_FILES = 20
_LOG = ("log", f"--max-count={_MOST}", "--format=%H", "--no-ext-diff", "--no-textconv")
_ID = re.compile(r"^[0-9a-f]{40,64}$", re.MULTILINE)
_BLAMED = re.compile(r"^([0-9a-f]{40,64}) (\d+) \d+ (\d+)\n(?:(?!\t).*\n)*?filename (.*)$", re.M)


def of_file(git: Git, path: str) -> list[str]:
    return _logged(git, "--follow", "--", path) or _logged(git, "--", path)


def of_lines(git: Git, path: str, first: int, last: int) -> list[str]:
    """The commits that blame names, and those that changed the same lines before."""
    try:
        command = ("blame", "--line-porcelain", "--no-textconv", "-w", f"-L{first},{last}")
        output = git.run(*command, "--", path).decode(errors="replace")
    except GitError as error:
        if lines := re.search(r"has only (\d+ lines?)", str(error)):
            raise Invalid(f"{path} has only {lines[1]}. Name one of them.") from None
        return []  # Git does not know the file.
    found = []
    for commit, line, count, name in _BLAMED.findall(output)[:_MAX_FILES]:
        if commit.strip("0"):  # Zeros stand for a line that is not yet committed.
            found += [commit, *_logged(git, "--no-patch", f"-L{line},+{count}:{name}", commit)]
    return list(dict.fromkeys(found))


def of_identifier(git: Git, name: str) -> list[str]:
    """Find the commits whose message names an identifier, or that added or removed it."""
    holding = git.run("grep", "-lzwFI", "--no-textconv", "-e", name, ok=(0, 1, 128))
    files = holding.decode(errors="replace").split("\0")[:-1][:_MAX_FILES]
    found = _logged(git, "--fixed-strings", f"--grep={name}")
    found += _logged(git, f"-S{name}", "--", *files) if files else []
    return list(dict.fromkeys(found))


def _logged(git: Git, *arguments: str) -> list[str]:
    # It fails with no commit yet, and where a partial clone lacks what it needs.
    return _ID.findall(git.run(*_LOG, *arguments, ok=(0, 128)).decode(errors="replace"))
