"""Mounts checkouts in a wiki's index, and remembers which of their texts the user trusts.

Each checkout has a name of its own here, so worktrees never see each other's pages.
"""

import contextlib
import hashlib
import os
import secrets
from dataclasses import dataclass, replace
from pathlib import Path

from lorewell.client import locations
from lorewell.memory.core.identity import MARKER, identify
from lorewell.memory.core.state import State
from lorewell.memory.core.team_pages import files
from lorewell.memory.core.team_pages.layout import Layout, layout_at
from lorewell.memory.core.team_pages.reading import Trust, team_page
from lorewell_indexer.errors import Invalid
from lorewell_indexer.wiki.mounts import (
    MOUNTED,
    Mounts,
    checked_anywhere,
    is_mounted,
    mount_of,
    within_mount,
)
from lorewell_indexer.wiki.page import Page
from lorewell_indexer.wiki.paths import is_direct, is_ignored, slug
from lorewell_indexer.wiki.signatures import signature


@dataclass(frozen=True)
class Team:
    """The team memory of the checkout that a caller stands in."""

    mount: str
    layout: Layout

    @property
    def folder(self) -> str:
        """Where shared pages go, as a path in the wiki."""
        if not self.layout.folder:
            raise Invalid(f"{MARKER} names no folder to write to. Run `lorewell team init`.")
        return self.path(self.layout.folder)

    def only_reads(self, path: str) -> bool:
        """Whether the page is in a folder that the team kept before, for its own purposes."""
        return is_mounted(path) and not self.layout.is_writable(within_mount(path))

    def path(self, in_checkout: str) -> str:
        return f"{self.mount}/{in_checkout}"


class Checkouts(Mounts):
    """The mounted checkouts. `names` is a folder with a file for each, which holds its path."""

    def __init__(self, root: Path, names: Path, state: State) -> None:
        super().__init__(root)
        self._names = names
        self._state = state
        self._tops: dict[str, Path] = {}
        self._repositories: dict[str, str] = {}

    def mount(self, top: Path) -> str:
        """Find or assign a checkout's mount name. It is kept for good, as history refers to it."""
        plain = f"{MOUNTED}/{slug(top.name)[:40]}"
        for mount in (plain, *(f"{plain}-{locations.key(str(top))[:n]}" for n in (4, 12))):
            if (self.top(mount) or self._claim(mount, top)) == top:
                break
        return mount

    def top(self, mount: str) -> Path | None:
        if mount not in self._tops and not is_ignored(name := mount.partition("/")[2]):
            with contextlib.suppress(OSError, ValueError):
                self._tops[mount] = Path(os.fsdecode((self._names / name).read_bytes()))
        return self._tops.get(mount)

    def layout(self, mount: str) -> Layout | None:
        top = self.top(mount)
        return self.apart_from_wiki(layout) if top and (layout := layout_at(top)) else None

    def apart_from_wiki(self, layout: Layout) -> Layout:
        """The layout less the places that overlap the wiki, whose pages are indexed already."""
        own = [place for place in layout.places if self.overlaps(layout.top / place)]
        return replace(
            layout,
            folder="" if layout.folder in own else layout.folder,
            read=tuple(place for place in layout.read if place not in own),
            problems=(*layout.problems, *(f"{place!r} overlaps your wiki." for place in own)),
        )

    def overlaps(self, place: Path) -> bool:
        return place.is_relative_to(self.root) or self.root.is_relative_to(place)

    def file(self, path: str) -> Path:
        top = self.top(mount_of(path)) if is_mounted(path) else None
        return top / within_mount(path) if top else self.root / path

    def writable(self, path: str) -> Path:
        inner = within_mount(checked_anywhere(path))
        mount = mount_of(path)
        top = self.top(mount)
        layout = self.layout(mount)
        if top is None or not top.is_dir():
            raise Invalid(f"The checkout of {path} is not on this machine.")
        if not is_direct(top, inner):
            raise Invalid(f"{top / inner} is behind a symbolic link, so it is left alone.")
        if inner != MARKER and not (
            layout
            and layout.is_writable(inner)
            and not any(map(is_ignored, inner.removeprefix(layout.folder).split("/")))
        ):
            raise Invalid(
                f"{inner} is outside the team's memory folder, so Lorewell does not change it. "
                "Edit the file itself."
            )
        return top / inner

    def scan(self, place: str) -> dict[str, int]:
        mount = mount_of(place)
        pages = files.list_pages(layout).pages if (layout := self.layout(mount)) else {}
        return {f"{mount}/{path}": signature(seen) for path, seen in pages.items()}

    def read(self, path: str) -> Page:
        data, modified = self.content(path)
        return team_page(path, data, modified, self.trust(path, data))

    def content(self, path: str) -> tuple[bytes, float]:
        if (top := self.top(mount_of(path))) is None:
            raise FileNotFoundError(path)
        return files.read_file(top, within_mount(path))

    def trust(self, path: str, data: bytes) -> Trust:
        trust: Trust = self._state.get(self._key(path, data), "")
        return trust

    def set_trust(self, path: str, data: bytes, trust: Trust, durable: bool = False) -> None:
        self._state.set(self._key(path, data), trust, durable)

    def _key(self, path: str, data: bytes) -> str:
        """The state key for trust in one text in one repository, whatever its path or line ends."""
        if (mount := mount_of(path)) not in self._repositories:
            identity = identify(str(self.top(mount)))
            self._repositories[mount] = identity.remote or str(identity.folder)
        repository = os.fsencode(self._repositories[mount])
        text = data.replace(b"\r\n", b"\n")
        return f"team:{hashlib.sha256(repository + bytes(1) + text).hexdigest()}"

    def _claim(self, mount: str, top: Path) -> Path:
        """Claim a mount name, and return the checkout that has it: another process may be first."""
        draft = self._names / f".{secrets.token_hex(4)}"
        with contextlib.suppress(OSError):  # In a sandbox, it lasts for this process.
            self._names.mkdir(parents=True, exist_ok=True)
            draft.write_bytes(os.fsencode(top))
            try:
                os.link(draft, self._names / mount.partition("/")[2])
            finally:
                draft.unlink()
        return self.top(mount) or self._tops.setdefault(mount, top)
