"""Writes a wiki, a scope or a page out, in forms that `import lorewell` reads back exactly."""

import base64
import json
import os
from collections.abc import Iterator
from dataclasses import replace
from functools import cache
from pathlib import Path

from lorewell.memory.core.memory import Memory
from lorewell.memory.search import refs
from lorewell.memory.search.reach import known_project
from lorewell.memory.text.times import stamp_of
from lorewell_indexer.errors import Conflict, Invalid, Refused
from lorewell_indexer.wiki.links import find_links
from lorewell_indexer.wiki.mounts import is_mounted
from lorewell_indexer.wiki.page import parse_page, read_bytes, revision_of
from lorewell_indexer.wiki.paths import is_ignored, is_page, is_under
from lorewell_indexer.wiki.private import has_private

VERSION = 1
MANIFEST = "lorewell-export.json"
TRAILER = b"\n<!-- lorewell-export "


def chosen_paths(
    memory: Memory, ref: str = "", project: str = "", shared: bool = False
) -> list[str]:
    """The paths to export: a page, a scope, or all that the caller may see, with attachments."""
    if sum(map(bool, (ref, project, shared))) > 1:
        raise Invalid("Export a page, a project or the global scope. Choose one.")
    if ref:
        if is_mounted(path := refs.resolve(memory, ref)):
            raise Invalid(f"That page is the team's. Copy its file: {memory.wiki.file(path)}")
        return _whole(memory, [path])
    folder = known_project(memory, project).folder if project else "global" if shared else ""
    paths = (path for path in _files(memory.wiki.root) if is_under(path, folder))
    return _whole(memory, sorted(p for p in paths if memory.may_see(memory.scopes.place(p))))


def _whole(memory: Memory, paths: list[str]) -> list[str]:
    """Return the paths, or refuse if any holds hidden text: a part would pass for a backup."""
    for path in () if memory.audience.is_owner else paths:
        is_private = is_page(path) and has_private(read_bytes(memory.wiki.root / path))
        if is_private or not memory.can_see(path):
            raise Refused("That holds text which is for the user alone. Ask them to export it.")
    return paths


def as_json(memory: Memory, paths: list[str]) -> Iterator[str]:
    """Yield a JSON export in pieces, a page to a line, so that a large wiki is never held whole."""
    saved = memory.lookup.resolver(memory.scopes.qualifiers)
    resolver = replace(saved, named=cache(saved.named), also_named=cache(saved.also_named))
    links = []
    others = []

    def pages() -> Iterator[object]:
        for path in paths:
            page = (
                parse_page(path, (memory.wiki.root / path).read_bytes()) if is_page(path) else None
            )
            if page is None or (page.problem and not page.text):
                others.append(path)
                continue
            for link in find_links(page.text):
                target = resolver.resolve(path, link.target, link.wiki)
                if target and memory.can_see(target):
                    links.append({"source": path, "target": target, "relation": link.key or "link"})
            about = {"title": page.title, "type": page.type, "tags": page.tags}
            yield {"path": path, "revision": page.revision, **about, "text": page.text}

    def files() -> Iterator[object]:
        for path in others:
            data = (memory.wiki.root / path).read_bytes()
            encoded = base64.b64encode(data).decode()
            yield {"path": path, "revision": revision_of(data), "base64": encoded}

    yield json.dumps(_heading(memory))[:-1]
    for key, items in (("pages", pages()), ("files", files()), ("links", links)):
        yield f',\n"{key}": ['
        for number, item in enumerate(items):
            yield ("," if number else "") + "\n" + json.dumps(item, ensure_ascii=False)
        yield "]"
    yield "}\n"


def as_markdown_page(memory: Memory, path: str) -> bytes:
    """A page's bytes for export, with a closing comment that gives its path and revision."""
    data = (memory.wiki.root / path).read_bytes()
    note = json.dumps({"path": path, "revision": revision_of(data)}).replace(">", "\\u003e")
    return data + TRAILER + f"{note} -->\n".encode()


def write_page(memory: Memory, ref: str, file: Path) -> None:
    [path] = chosen_paths(memory, ref)
    check_destination(memory, file)
    try:
        with file.open("xb") as stream:
            stream.write(as_markdown_page(memory, path))
    except OSError as error:
        raise Invalid(f"{file} cannot be written: {error.strerror}.") from error


def write_folder(memory: Memory, paths: list[str], folder: Path) -> None:
    revisions = {}
    check_destination(memory, folder)
    folder.mkdir(parents=True, exist_ok=True)
    for path in paths:
        (folder / path).parent.mkdir(parents=True, exist_ok=True)
        (folder / path).write_bytes(data := (memory.wiki.root / path).read_bytes())
        revisions[path] = revision_of(data)
    manifest = _heading(memory) | {"revisions": revisions}
    (folder / MANIFEST).write_text(json.dumps(manifest, indent=1) + "\n")


def check_destination(memory: Memory, place: Path) -> None:
    if place.resolve().is_relative_to(memory.wiki.root):
        raise Invalid(f"{place} is inside the wiki. Export to somewhere else.")
    if place.is_file() or (place.is_dir() and any(place.iterdir())):
        raise Conflict(f"{place} already exists. Choose another name, or remove it.")


def _heading(memory: Memory) -> dict[str, object]:
    return {"format": "lorewell", "version": VERSION, "exported": stamp_of(memory.now())}


def _files(root: Path) -> Iterator[str]:
    for folder, folders, names in os.walk(root):
        folders[:] = [name for name in folders if not is_ignored(name)]
        for file in (Path(folder, name) for name in names if not is_ignored(name)):
            if file.is_file() and (path := file.relative_to(root).as_posix()).isprintable():
                yield path
