"""Creates, adopts and opens wikis."""

import contextlib
import os
from pathlib import Path
from typing import Any

from lorewell.client import locations
from lorewell.client.atomic import write_atomically
from lorewell.memory.core.caller import Caller
from lorewell.memory.core.memory import Memory, begin_request
from lorewell.memory.core.wiki import OWN_REPOSITORY, Wiki, local_folder
from lorewell_indexer.errors import Conflict, Invalid, NotFound
from lorewell_indexer.wiki_history.git import Git, GitError

# For an owner who runs git in the wiki by hand.
_EXCLUDED = (
    "**/sessions/\n**/learned/\n**/_handoffs/auto-*\n"
    ".obsidian/\n.trash/\n.DS_Store\n.lorewell-*.tmp\n"
)

_VIEW = "tui.view"


def open_wiki(create: bool = True) -> Wiki:
    """The wiki that the environment names. Only the default one is made on first use."""
    home = Path(locations.home())
    root = Path(locations.wiki())
    if create and locations.chosen_wiki() is None and not root.exists():
        return create_wiki(root, home)
    return Wiki(root, home)


def local_caller() -> Caller:
    """The person running this process."""
    return Caller.from_environment(os.environ, locations.working_folder())


def init(root: Path, home: Path, moved_from: Path | None = None) -> tuple[Wiki, bool]:
    """Make a folder the active wiki, and say whether it was created rather than adopted."""
    root = Path(os.path.realpath(root.expanduser()))
    if root.exists() and not root.is_dir():
        raise Invalid(f"{root} is a file. Name a folder.")
    if moved_from is not None:
        _reattach(Path(os.path.realpath(moved_from.expanduser())), root, home)
    is_new = not root.exists() or not any(root.iterdir())
    wiki = create_wiki(root, home) if is_new else Wiki(root, home)
    activate(wiki.root, home)
    with contextlib.suppress(Invalid):  # A broken setting is reported by whatever needs it.
        wiki.remember_ignored()
    return wiki, is_new


def create_wiki(root: Path, home: Path) -> Wiki:
    from lorewell.memory.pages.placement import ensure_global  # Opening a wiki needs no YAML.

    root.mkdir(parents=True, exist_ok=True)
    with contextlib.suppress(GitError):  # History is caught up once git works.
        make_repository(root)
    wiki = Wiki(root, home)
    memory = begin_request(wiki, Caller(kind="upkeep", name="lorewell"))
    with memory.change("Create the wiki") as draft:
        ensure_global(memory, draft)
    return wiki


def make_repository(root: Path) -> None:
    """Give the folder a repository of its own, which Lorewell may commit to."""
    (root / ".git/info").mkdir(parents=True, exist_ok=True)
    (root / ".git/info/exclude").write_text(_EXCLUDED)
    (root / OWN_REPOSITORY).write_text("Lorewell commits to this repository.\n")
    Git(root / ".git", root).create()


def active_folder(home: Path) -> str:
    """The folder of the machine's wiki, whatever this run's environment names."""
    try:
        named = os.fsdecode(Path(locations.active_file(str(home))).read_bytes().strip())
    except FileNotFoundError:
        named = ""
    return named or locations.default_wiki()


def active_wiki(home: Path) -> Path | None:
    root = Path(active_folder(home))
    return root if root.is_dir() else None


def activate(root: Path, home: Path) -> None:
    write_atomically(locations.active_file(str(home)), os.fsencode(root) + b"\n")


def _reattach(old: Path, new: Path, home: Path) -> None:
    source = local_folder(home, old)
    target = local_folder(home, new)
    if not source.is_dir():
        raise NotFound(f"Nothing is kept for {old}. Give the folder's former path in full.")
    if (target / "history.git").exists():
        raise Conflict(f"{new} has history of its own. Move {target} away first.")
    if target.exists():
        target.rename(target.with_name(f"{target.name}.replaced-{os.getpid()}"))
    source.rename(target)


def last_view(memory: Memory) -> dict[str, Any]:
    """What the app showed when it was last left."""
    view: dict[str, Any] = memory.wiki.state.get(_VIEW, {})
    return view


def keep_view(memory: Memory, view: dict[str, Any]) -> None:
    memory.wiki.state.set(_VIEW, view)
