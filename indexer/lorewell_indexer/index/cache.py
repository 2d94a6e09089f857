"""One build of the catalog and the keyword index, in a folder of its own.

A symbolic link names the current build. A damaged one is abandoned rather than repaired, so
that other processes which have it open come to no harm.
"""

import os
import shutil
import tempfile
from collections.abc import Iterator
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from lorewell_indexer.index.catalog import Catalog, Mark
from lorewell_indexer.search.keywords import Damaged, Document, KeywordIndex

if TYPE_CHECKING:
    from lorewell_indexer.index.layout import LayoutFollower

# Raise it with any change to the schemas, the analysis, the cutting of passages, or the rules by
# which pages are compared.
VERSION = 11
_BATCH = 500
# Tantivy goes on counting a removed page in BM25's statistics, so scores would depend on past
# edits. That shows in a small wiki, which is quickly indexed afresh.
_SMALL_WIKI_PASSAGES = 1000
_DOCUMENTS = """
SELECT id, folder, tokens FROM pages JOIN texts USING (id) WHERE id > ? ORDER BY id LIMIT ?
"""


class Cache:
    def __init__(self, folder: Path, create: bool = False) -> None:
        self.catalog = Catalog(folder / "catalog.db", create)
        self.folder = folder
        self.keywords = KeywordIndex(folder)
        self._inode = self.catalog.file.stat().st_ino
        self._loaded: Mark | None = None

    @classmethod
    def open(cls, home: Path) -> "Cache":
        return cls(_link(home).resolve(strict=True))

    @classmethod
    def create(cls, home: Path) -> "Cache":
        """Delete all builds and make a new, empty one. Call it under the index lock."""
        for old in home.glob("index-*"):
            if old.is_dir() and not old.is_symlink():
                shutil.rmtree(old, ignore_errors=True)
            else:
                old.unlink()
        cache = cls(Path(tempfile.mkdtemp(prefix="index-", dir=home)), create=True)
        _link(home).symlink_to(cache.folder.name)
        return cache

    def is_current(self) -> bool:
        try:
            return (
                os.stat(f"{self.folder.parent}/index-v{VERSION}/catalog.db").st_ino == self._inode
            )
        except OSError:
            return False

    @cached_property
    def layout(self) -> "LayoutFollower":
        from lorewell_indexer.index.layout import LayoutFollower  # Only vectors need numpy.

        return LayoutFollower(self.catalog)

    def is_behind(self) -> bool:
        return self.catalog.indexed() != self.catalog.mark()

    def load(self) -> None:
        """Reload the keyword index if another process has committed to it."""
        if (indexed := self.catalog.indexed()) != self._loaded:
            self.keywords.reload()
            self._loaded = indexed

    def verify(self) -> None:
        """Raise `Damaged` unless Tantivy's counts match the catalog. Needs the index lock."""
        self.keywords.reload()
        counted = "SELECT (SELECT count(*) FROM pages), passages FROM progress"
        # In this order, as a save may reach the catalog meanwhile.
        if self.keywords.counts() != self.catalog.rows(counted)[0] and not self.is_behind():
            raise Damaged("the keyword index does not match the catalog")

    def catch_up(self) -> None:
        """Apply pending catalog changes to the keyword index. Call it under the index lock."""
        indexed = self.catalog.indexed()
        mark = self.catalog.mark()
        if indexed == mark:
            return
        removed = self.catalog.removed_since(indexed)
        is_worth_redoing = removed and self._stored_counts()[1] <= _SMALL_WIKI_PASSAGES
        if removed is None or is_worth_redoing or (indexed.page and not all(self._stored_counts())):
            removed = []
            indexed = Mark()
        self.keywords.update(removed, indexed.page, self._documents(indexed.page))
        self.catalog.set_indexed(mark, self.keywords.counts()[1])
        self._loaded = mark

    def _stored_counts(self) -> tuple[int, int]:
        self.keywords.reload()
        return self.keywords.counts()

    def _documents(self, after: int) -> Iterator[Document]:
        while batch := self.catalog.rows(_DOCUMENTS, [after, _BATCH]):
            for number, folder, tokens in batch:
                title, names, *passages = tokens.split("\n")
                yield Document(number, folder, title, names, passages)
            after = batch[-1][0]


def _link(home: Path) -> Path:
    return home / f"index-v{VERSION}"
