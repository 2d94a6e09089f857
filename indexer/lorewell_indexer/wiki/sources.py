"""Where an index gets its pages: the wiki's folder, a team's checkout or a repository's commits."""

from typing import Protocol

from lorewell_indexer.wiki.page import Page


class Source(Protocol):
    def scan(self, place: str) -> dict[str, int]:
        """The signature of each page at or under a path."""

    def signature(self, path: str, settled: bool = False) -> int:
        """A number that changes whenever the page does.

        A `settled` one is never that of a save under way.
        """

    def read(self, path: str) -> Page:
        """Read and parse a page. Raises FileNotFoundError for one that is gone."""
