"""Reads a commit's files, split into those that a sync writes and those that it only carries."""

import contextlib
import os
import unicodedata
from collections.abc import Iterable
from dataclasses import dataclass, field

from lorewell_indexer.errors import Invalid
from lorewell_indexer.storage.draft import MAX_MOVED_BYTES
from lorewell_indexer.wiki.fields import Fields
from lorewell_indexer.wiki.header import read_header
from lorewell_indexer.wiki.page import decode
from lorewell_indexer.wiki.paths import is_ignored
from lorewell_indexer.wiki_history.git import Git


@dataclass(frozen=True)
class Tree:
    commit: str = ""
    files: dict[str, str] = field(default_factory=dict)  # the object at each path
    # Dot folders, links and submodules, as `mode object`. They stay in git and off the disk.
    carried: dict[str, str] = field(default_factory=dict)


def read_tree(git: Git, commit: str) -> Tree:
    tree = Tree(commit)
    listing = git.run("ls-tree", "-r", "-l", "-z", commit) if commit else b""
    for line in filter(None, os.fsdecode(listing).split("\0")):
        facts, _, path = line.partition("\t")
        mode, _, name, size = facts.split()
        parts = path.split("/")
        if "" in parts:
            raise Invalid(f"The remote holds the malformed path {path!r}. Remove it there.")
        if mode[:3] == "100" and int(size) <= MAX_MOVED_BYTES and not any(map(_is_hidden, parts)):
            tree.files[path] = name
        else:
            tree.carried[path] = f"{mode} {name}"
    return tree


class Blobs:
    """File contents by object name. `load` reads many in one run of git."""

    def __init__(self, git: Git) -> None:
        self.git = git
        self._data: dict[str, bytes] = {}
        self._fields: dict[str, Fields] = {}

    def load(self, names: Iterable[str]) -> None:
        if missing := list(set(names) - self._data.keys()):
            for name, data in zip(missing, self.git.objects(missing), strict=True):
                if data is None:
                    raise Invalid(f"The repository has lost object {name}. Run `git fsck` on it.")
                self._data[name] = data

    def __getitem__(self, name: str) -> bytes:
        self.load([name])
        return self._data[name]

    def fields(self, name: str) -> Fields:
        if name not in self._fields:
            self._fields[name] = fields_of(self[name])
        return self._fields[name]

    def page_id(self, name: str) -> str:
        return self.fields(name).text("id")

    def are_different_pages(self, one: str, other: str) -> bool:
        ids = {self.page_id(one), self.page_id(other)}
        return len(ids) == 2 and "" not in ids


def fields_of(data: bytes) -> Fields:
    with contextlib.suppress(Invalid):
        return read_header(decode(data)).fields()
    return Fields()


def _is_hidden(name: str) -> bool:
    """Whether a name is one to keep off the disk, such as `.git` in any spelling.

    Some disks skip invisible characters, so that another spelling reaches `.git`.
    """
    if not name.isascii():
        name = "".join(c for c in name if unicodedata.category(c) != "Cf")
    return is_ignored(name) or name.lower() == "git~1"
