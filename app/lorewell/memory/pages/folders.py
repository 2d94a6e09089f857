"""Creates, lists, moves, archives and restores whole folders."""

import contextlib
import os

from lorewell.memory.core.memory import Memory
from lorewell.memory.core.scopes import ARCHIVE, IMPORTS, is_scope_file
from lorewell.memory.pages import page_moves, removal
from lorewell.memory.pages.additions import Exists
from lorewell.memory.pages.headers import clean_title
from lorewell.memory.pages.page_moves import Plan
from lorewell.memory.pages.placement import free_path
from lorewell.memory.pages.updates import Receipt, clean_body, receipt
from lorewell_indexer.errors import Conflict, Invalid
from lorewell_indexer.wiki.edits import new_page
from lorewell_indexer.wiki.ignoring import listed_rules
from lorewell_indexer.wiki.mounts import is_mounted
from lorewell_indexer.wiki.paths import (
    check_portable,
    checked,
    fold,
    is_ignored,
    is_page,
    parent,
    slug,
    stem,
)

_BREAKS_A_LINK = frozenset("#^[]|/")


def on_disk(memory: Memory, within: str = "") -> list[str]:
    """The folders at or under one, those that hold no page included."""
    root = memory.wiki.root
    ignored = listed_rules(memory.wiki.ignored)
    found = []
    for place, names, _ in os.walk(root / within):
        folder = "" if place == str(root) else os.path.relpath(place, root)
        prefix = f"{folder}/" if folder else ""
        names[:] = [n for n in names if not is_ignored(n) and not ignored.matches(f"{prefix}{n}/")]
        found += [folder] if folder and folder.isprintable() else []
    return found


def visible(memory: Memory) -> list[str]:
    """The folders that the caller can file in, but for those that only hold scopes."""
    scopes = memory.scopes
    holders = {parent(folder) for folder in scopes.by_folder}
    places = ((f, scopes.folder_place(f)) for f in on_disk(memory) if f not in (*holders, IMPORTS))
    return [f for f, p in places if memory.may_see(p) and not (p.archived or p.special)]


def create(memory: Memory, folder: str) -> str:
    """Make an empty folder. History and sync know of it once it holds a file."""
    folder = _usable(memory, folder)
    with memory.change():
        for name in folder.split("/"):
            check_portable(name)
        if taken := next((f for f in on_disk(memory) if fold(f) == fold(folder)), None):
            raise Conflict(f"{taken} exists. Choose another name.")
        (memory.wiki.root / folder).mkdir(parents=True)
    return folder


def add_unfiled(memory: Memory, folder: str, title: str, body: str, page_type: str) -> Receipt:
    """Add a page as Obsidian would: named by its title, with no header that it does not need."""
    name = title = clean_title(memory, title)
    try:
        check_portable(f"{title}.md")
    except Invalid:
        name = slug(title)
    if is_ignored(name) or not _BREAKS_A_LINK.isdisjoint(name):
        name = slug(title)
    folder = "" if folder == "." else _usable(memory, folder)
    with memory.change(f"Add {title}") as draft:
        path = f"{folder}/{name}.md".lstrip("/")
        for twin in (path, *memory.lookup.having(["name"], name)):
            if parent(twin) == folder and draft.exists(twin):
                raise Exists(twin, draft.page(twin).revision)
        header = {
            "title": title if name != title else "",
            "type": page_type if page_type != "note" else "",
        }
        body = clean_body(memory, body)
        draft.write(path, new_page(header, body) if any(header.values()) else body)
        return receipt(draft, path)


def move(memory: Memory, folder: str, target: str, dry_run: bool = False) -> Plan:
    """Move a folder's files to a new path. `follow_with_empty` moves its empty subfolders."""
    folder = movable(memory, folder)
    target = _usable(memory, target)
    with memory.change(f"Move {folder} to {target}") as draft:
        memory.wiki.refresh()
        if fold(target) != fold(folder) and (memory.wiki.root / target).exists():
            raise Conflict(f"Nothing was moved: {target} exists. Choose another name.")
        check_portable(target.rpartition("/")[2])
        moves = page_moves.files_moved(memory, folder, target)
        plan = page_moves.apply_moves(memory, draft, moves, {folder: target})
        if dry_run:
            draft.after.clear()
        return plan


def archive(memory: Memory, folder: str) -> Plan:
    """Move a folder to the archive, with its attachments."""
    folder = movable(memory, folder)
    with memory.change(f"Archive {folder}") as draft:
        moves = page_moves.files_moved(memory, folder, f"{ARCHIVE}/{folder}")
        for old, new in moves.items():
            if is_page(old) and draft.exists(new):
                moves[old] = free_path(memory, draft, parent(new), stem(new))
        return page_moves.apply_moves(memory, draft, moves)


def restore(memory: Memory, folder: str) -> Plan:
    """Bring a folder of the archive back to where it came from."""
    with memory.change(f"Restore {folder}") as draft:
        moves = page_moves.files_moved(memory, folder, folder.removeprefix(f"{ARCHIVE}/"))
        for page in filter(is_page, moves):
            if memory.scopes.place(page).scope:
                removal.renew(memory, draft, page)
        return page_moves.apply_moves(memory, draft, moves)


def files_in(memory: Memory, folder: str) -> list[str]:
    return sorted(page_moves.files_moved(memory, folder, folder))


def remove_empty(memory: Memory, folder: str) -> None:
    with memory.change():
        follow_with_empty(memory, movable(memory, folder))
    if (memory.wiki.root / folder).exists():
        raise Invalid(f"{folder} is not empty. Archive it, or delete what it holds.")


def movable(memory: Memory, folder: str) -> str:
    folder = _usable(memory, folder)
    if file := next(filter(is_scope_file, files_in(memory, folder)), None):
        raise Invalid(f"{file} makes its folder a scope, so it stays. See `lorewell project`.")
    return folder


def _usable(memory: Memory, folder: str) -> str:
    if is_mounted(folder):
        raise Invalid("A team's folders belong to its repository. Move their pages instead.")
    folder = checked(folder.strip("/"))
    place = memory.scopes.folder_place(folder)
    if place.special or place.archived or not memory.may_see(place):
        raise Invalid(f"Lorewell keeps {folder} for its own use. Choose another name.")
    return folder


def follow_with_empty(memory: Memory, folder: str, target: str = "") -> None:
    """Remove the empty folders that a move leaves, and make them again at the target, if any."""
    root = memory.wiki.root
    for old in reversed(on_disk(memory, folder)):
        with contextlib.suppress(OSError):  # It still holds something, such as a hidden file.
            (root / old).rmdir()
            if target:
                (root / (target + old.removeprefix(folder))).mkdir(parents=True, exist_ok=True)
