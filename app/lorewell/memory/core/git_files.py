"""Reads a checkout's branch, reflog and remote, without running git where possible.

A hook cannot afford to run it. So they are read from git's files where those have the plain layout,
and git is asked otherwise."""

import contextlib
import os
import re
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

from lorewell_indexer.wiki_history.git import Git, GitError

_REFLOG_BYTES = 200_000
_REFLOG_ENTRIES = 1000
_BRANCHES = "refs/heads/"
_LOGGED = re.compile(r"^[0-9a-f]+ ([0-9a-f]{40,64}) [^>\n]*+> (\d+) \S+\t?(.*)$", re.MULTILINE)
_SHOWN = re.compile(r"^([0-9a-f]{40,64}) \S*@\{(\d+)\} (.*)$", re.MULTILINE)
_REMOTE = re.compile(r'^\s*\[remote "([^"\n]+)"\]((?>(?:\n(?!\s*\[)|.)*))', re.MULTILINE)
_URL = re.compile(r"^\s*url\s*=\s*\"?([^\"\n#;]+)", re.MULTILINE | re.IGNORECASE)
_INDIRECT = re.compile(r"^\s*\[(?:(?i:include|remote\.)|R[A-Za-z]{5} )", re.MULTILINE)


class Move(NamedTuple):
    """An entry of HEAD's reflog."""

    commit: str
    time: int
    message: str


@dataclass(frozen=True)
class GitFiles:
    top: Path
    own: Path  # this worktree's git folder
    common: Path  # the one that all the worktrees share

    def head(self) -> tuple[str, str]:
        """The branch and the commit that are checked out, where known."""
        if not (self._tables() or os.path.islink(self.own / "HEAD")):
            head = read_text(self.own / "HEAD").strip()
            if not head.startswith("ref: "):
                return "", head
            ref = head.removeprefix("ref: ")
            if not (commit := self._stored(ref)).startswith("ref: "):
                return ref.removeprefix(_BRANCHES), commit
        ref = self._ask("symbolic-ref", "--quiet", "HEAD")
        return ref.removeprefix(_BRANCHES), self._ask("rev-parse", "--quiet", "--verify", "HEAD")

    def has_branch(self, name: str) -> bool:
        if self._tables():
            listed = self._ask("for-each-ref", "--format=%(refname)", _BRANCHES)
            return _BRANCHES + name in listed.splitlines()
        return bool(self._stored(_BRANCHES + name))

    def moves(self) -> list[Move]:
        """Where this worktree's HEAD has lately been, oldest first."""
        if self._tables():
            shape = ("--date=unix", "--format=%H %gd %gs", f"--max-count={_REFLOG_ENTRIES}")
            entries = _SHOWN.findall(self._ask("log", "--walk-reflogs", *shape, "HEAD", "--"))[::-1]
        else:
            entries = []
            with contextlib.suppress(OSError), open(self.own / "logs/HEAD", "rb") as stream:
                stream.seek(max(0, os.fstat(stream.fileno()).st_size - _REFLOG_BYTES))
                entries = _LOGGED.findall(stream.read().decode(errors="replace"))
        return [Move(commit, int(time), message) for commit, time, message in entries]

    def remote_url(self) -> str:
        """The URL of `origin`, or else of the first remote."""
        config = read_text(self.common / "config", 1_000_000)
        urls = {
            name: url[1] for name, lines in _REMOTE.findall(config) if (url := _URL.search(lines))
        }
        if "origin" not in urls and _INDIRECT.search(config):
            listed = _asked(self, ("config", "--get-regexp", r"^remote\..*\.url$"))
            urls = dict(re.findall(r"^remote\.(.+?)\.url (.*)$", listed, re.MULTILINE)) | urls
        return urls.get("origin") or next(iter(urls.values()), "")

    def _stored(self, ref: str) -> str:
        if loose := read_text(self.common / ref).strip():
            return loose
        before, found, _ = read_text(self.common / "packed-refs", 50_000_000).partition(f" {ref}\n")
        return before.rpartition("\n")[2] if found else ""

    def _tables(self) -> str:
        """The names of the reftable files, which change with any ref. Nothing in other layouts."""
        if not os.path.isdir(self.common / "reftable"):
            return ""
        return "\0".join(read_text(git / "reftable/tables.list") for git in (self.own, self.common))

    def _ask(self, *arguments: str) -> str:
        tables = self._tables()
        return _remembered(self, arguments, tables) if tables else _asked(self, arguments)


def _asked(files: GitFiles, arguments: tuple[str, ...]) -> str:
    try:
        return Git(files.own, files.top).run(*arguments).decode(errors="replace").rstrip("\n")
    except GitError:  # There is no such ref, or this git is too old for the repository.
        return ""


@lru_cache(maxsize=64)
def _remembered(files: GitFiles, arguments: tuple[str, ...], _tables: str) -> str:
    return _asked(files, arguments)


def read_text(file: Path, most: int = 65_536) -> str:
    try:
        with open(file, encoding="utf-8", errors="replace") as stream:
            return stream.read(most)
    except (OSError, ValueError):
        return ""
