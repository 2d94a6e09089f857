"""Finds records by the files that they changed. Paths are in lower case, as the index has them."""

import math
import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping
from dataclasses import replace
from functools import cache

from lorewell.memory.core.derived import Derived
from lorewell.memory.sessions.session_pages import CHANGED
from lorewell_indexer.index.lookup import Filter, Lookup
from lorewell_indexer.wiki.paths import fold

FILE_NAME = re.compile(r"[\w./@-]{1,300}\.[A-Za-z]\w{0,9}")
FEW = 3


class ChangedFiles:
    """Maps sessions, or commits, to the files they changed. Rarely changed files weigh most."""

    def __init__(self, records: int = 0) -> None:
        self.records = records
        self._files: dict[str, frozenset[str]] = {}  # by page
        self._pages: dict[str, frozenset[str]] = {}  # by file
        self._by_name: dict[str, frozenset[str]] = {}
        self.weight = cache(self._weight)
        self._total = cache(lambda page: sum(map(self.weight, self._files[page])))

    def __contains__(self, page: str) -> bool:
        return bool(self._files.get(page))

    def updated(self, records: int, files: Mapping[str, Collection[str]]) -> "ChangedFiles":
        """Return a copy in which these pages have these files in place of their old ones."""
        new = ChangedFiles(records)
        new._files = self._files | {page: frozenset(own) for page, own in files.items()}
        new._pages = self._pages.copy()
        new._by_name = self._by_name.copy()
        gained = defaultdict(list)
        for page, own in files.items():
            for file in self._files.get(page, ()):
                new._pages[file] -= {page}
            for file in own:
                gained[file].append(page)
        for file, pages in gained.items():
            new._pages[file] = new._pages.get(file, frozenset()).union(pages)
            name = file.rpartition("/")[2]
            new._by_name[name] = new._by_name.get(name, frozenset()) | {file}
        return new

    def _weight(self, file: str) -> float:
        # The two more keep a file telling in a project with a session or two.
        return math.log((self.records + 2) / max(1, len(self._pages.get(file, ())))) ** 2

    def named_in(self, text: str) -> frozenset[str]:
        """The known files that a text names, by their whole path or its end."""
        found: set[str] = set()
        for name in set(FILE_NAME.findall(fold(text))):
            name = name.lstrip("@").removeprefix("./")
            files = self._by_name.get(name.rpartition("/")[2], ())
            fitting = [f for f in files if f"/{f}".endswith(f"/{name}") or name.endswith(f"/{f}")]
            found.update(fitting if len(fitting) <= 2 else ())
        return frozenset(found)

    def shared(self, files: Iterable[str]) -> dict[str, list[str]]:
        """For each record, those of these files that it changed."""
        found = defaultdict(list)
        for file in files:
            for page in self._pages.get(file, ()):
                found[page].append(file)
        return found

    def owners(self, files: Iterable[str]) -> set[str]:
        """The records that were about one of these files, and changed little else."""
        return {page for page in self.shared(files) if len(self._files[page]) <= FEW}

    def is_busy(self, file: str) -> bool:
        return len(self._pages.get(file, ())) > FEW

    def likeness(self, files: frozenset[str]) -> dict[str, float]:
        """Return the cosine similarity between these files and each record's changed files."""
        total = sum(map(self.weight, files))
        return {
            page: sum(map(self.weight, both)) / math.sqrt(total * self._total(page))
            for page, both in self.shared(files).items()
        }


def changed_files(lookup: Lookup, derived: Derived, within: Filter) -> ChangedFiles:
    within = Filter(within.folders)

    def work_out() -> ChangedFiles:
        files = defaultdict(list)
        pages = lookup.revisions(within)
        for file, page in lookup.facts(CHANGED):
            if page in pages:
                files[page].append(file)
        return ChangedFiles().updated(len(pages), files)

    def follow(known: ChangedFiles, paths: set[str]) -> ChangedFiles:
        present = lookup.listing(replace(within, only=frozenset(paths)))
        files = {entry.path: list(map(fold, entry.fields.each(CHANGED))) for entry in present}
        gone = {path: list[str]() for path in paths if path in known}
        return known.updated(lookup.count(within), gone | files)

    return derived.followed((CHANGED, within), work_out, follow)
