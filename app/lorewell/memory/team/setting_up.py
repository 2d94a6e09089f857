"""Gives a repository a memory folder, by naming it in the marker."""

import contextlib
import os
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import tomlkit

from lorewell.memory.core.identity import MARKER, TEAM_TABLE, Identity
from lorewell.memory.core.memory import Memory
from lorewell.memory.core.team_pages.layout import Layout, checked_place
from lorewell_indexer.errors import Conflict, Invalid, NotFound
from lorewell_indexer.storage.draft import Outcome
from lorewell_indexer.wiki.paths import check_portable, is_direct, is_under
from lorewell_indexer.wiki_history.git import Git, GitError

DEFAULT_FOLDER = "docs/memory"
# Where teams already keep what their agents should know.
_USUAL_PLACES = (
    *("docs/adr", "docs/adrs", "doc/adr", "docs/decisions", "docs/architecture/decisions", "adr"),
    *(".cursor/rules", ".claude/rules", ".github/instructions", ".serena/memories", "memory-bank"),
)


@dataclass(frozen=True)
class SetUp:
    marker: Path
    folder: str
    read: list[str]
    found: list[str]  # usual places that are there, and not read
    warnings: list[str]
    outcome: Outcome


def init(memory: Memory, folder: str = "", read: Sequence[str] = ()) -> SetUp:
    """Set up team memory in the caller's repository.

    Paths are given from the caller's folder. A second call adds to what the marker says.
    """
    identity = memory.identity
    if identity is None or identity.checkout is None or memory.folder_in_wiki is not None:
        raise Invalid("This folder is not in a project's git repository. Run it in one.")
    old = memory.team.layout if memory.team else Layout(identity.checkout / identity.part)
    top = old.top
    chosen = _from_here(memory, top, folder) if folder else old.folder or DEFAULT_FOLDER
    _check_folder(memory, old, chosen)
    added = [_from_here(memory, top, place) for place in read]
    if missing := next((place for place in added if not (top / place).exists()), None):
        raise NotFound(f"There is no {missing} in {top}. Check the name.")
    added = [place for place in dict.fromkeys(added) if place not in (chosen, *old.read)]
    with memory.change(f"Set up team memory in {top.name}") as draft:
        path = f"{memory.wiki.checkouts.mount(top)}/{MARKER}"
        text = draft.text(path) if draft.exists(path) else ""
        draft.write(path, _with_team(text, "" if chosen == old.folder else chosen, added))
    (top / chosen).mkdir(parents=True, exist_ok=True)
    places = [*old.read, *added]
    usual = (place for place in _USUAL_PLACES if (top / place).is_dir() and is_direct(top, place))
    found = [place for place in usual if not any(is_under(place, p) for p in (chosen, *places))]
    warnings = unseen_by_git(identity, top, [MARKER, f"{chosen}/page.md"])
    return SetUp(top / MARKER, chosen, places, found, warnings, draft.outcome)


def unseen_by_git(identity: Identity, top: Path, paths: Sequence[str]) -> list[str]:
    """A warning for each of these files that a commit would leave behind."""
    assert identity.checkout and identity.git_folder
    named = {os.fsencode((top / p).relative_to(identity.checkout)): p for p in paths}
    git = Git(identity.git_folder, identity.checkout)
    with contextlib.suppress(GitError):
        asking = ("--no-literal-pathspecs", "check-ignore", "-z", "--stdin")
        ignored = git.run(*asking, stdin=b"\0".join(named), ok=(0, 1)).split(b"\0")
        return [
            f"Git ignores {named[name]}, so teammates will not get it. Change .gitignore."
            for name in ignored
            if name in named
        ]
    return []


def _from_here(memory: Memory, top: Path, given: str) -> str:
    here = os.path.realpath(memory.caller.cwd)
    full = Path(os.path.normpath(os.path.join(here, os.path.expanduser(given))))
    if not full.is_relative_to(top):  # It may be spelled through a link to the checkout.
        full = Path(os.path.realpath(full))
    if top not in full.parents:
        raise Invalid(f"{given} is not below {top}. Name a folder such as {DEFAULT_FOLDER}.")
    return checked_place(top, full.relative_to(top).as_posix())


def _check_folder(memory: Memory, old: Layout, chosen: str) -> None:
    folder = old.top / checked_place(old.top, chosen)
    for name in chosen.split("/"):
        check_portable(name)
    if file := next((f for f in (folder, *folder.parents) if f.is_file()), None):
        raise Invalid(f"{file} is a file. Name a folder.")
    if memory.wiki.checkouts.overlaps(folder):
        raise Invalid(
            f"{folder} overlaps your own wiki, {memory.wiki.root}. "
            "Choose another folder, or first go back to a personal one: `lorewell init ~/lorewell`."
        )
    if os.path.lexists(folder / ".git"):
        raise Invalid(
            f"{folder} is a git repository of its own, so teammates would get nothing. "
            "Move its .git away, or choose another folder."
        )
    if old.folder and old.folder != chosen and any((old.top / old.folder).rglob("*.md")):
        raise Conflict(
            f"The team's pages are in {old.folder}. Move them with `git mv`, then run this again."
        )


def _with_team(text: str, folder: str, read: list[str]) -> str:
    """Set the team's folders in a marker's text. Comments and other keys stay as they are."""
    mark = "\ufeff" if text.startswith("\ufeff") else ""
    try:
        document = tomlkit.parse(text.removeprefix(mark).replace("\r\n", "\n"))
    except ValueError as error:
        raise Invalid(f"{MARKER} cannot be read: {error}. Correct it first.") from None
    if not folder and not read:
        return text
    name = next((key for key in document if key.lower() == TEAM_TABLE), TEAM_TABLE)
    if not isinstance(table := document.setdefault(name, tomlkit.table()), dict):
        raise Invalid(f"`{name}` in {MARKER} is not a table. Remove that line first.")
    keys = {key.lower(): key for key in table}
    if folder:
        table[keys.get("folder", "folder")] = folder
    if read:
        if not isinstance(table.setdefault(key := keys.get("read", "read"), []), list):
            table[key] = [place.strip() for place in str(table[key]).split(",")]
        table[key].extend(read)
    written = tomlkit.dumps(document)
    return mark + (written.replace("\n", "\r\n") if "\r\n" in text else written)
