"""Rewrites links so that each leads to the same file after a move, in the style it was written."""

import json
import posixpath
import re
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field, replace
from urllib.parse import quote

from lorewell_indexer.errors import Conflict
from lorewell_indexer.wiki.canvas import canvas_links
from lorewell_indexer.wiki.links import Link, find_links, names_asked
from lorewell_indexer.wiki.mounts import mount_of, within_mount
from lorewell_indexer.wiki.paths import fold, is_canvas, is_page, is_under, parent, stem
from lorewell_indexer.wiki.resolver import Resolver, relative_target


@dataclass(frozen=True, slots=True)
class Rewrite:
    path: str
    old: str
    new: str


@dataclass(frozen=True)
class Relinker:
    moves: Mapping[str, str]
    before: Resolver
    after: Resolver
    folders: Mapping[str, str] = field(default_factory=dict)  # those that move as a whole
    dialect_of: Callable[[str], str] = lambda _: ""
    names: frozenset[str] | None = None  # if known, all those that the moves bear on

    def relink(self, path: str, text: str) -> tuple[str, list[Rewrite]]:
        """The text that the file now at `path` must have once the moves are made."""
        pieces = []
        rewrites = []
        done = 0
        for link in self._links(path, text):
            if not (link.is_path or path in self.moves or self._may_concern(link)):
                continue
            target = self._moved_path(link) if link.is_path else self._retarget(path, link)
            if target == link.target or link.start < done:
                continue
            old = text[link.start : link.end]
            new = _encoded(link, old, target)
            new = json.dumps(new, ensure_ascii="\\u" in old)[1:-1] if is_canvas(path) else new
            pieces += [text[done : link.start], new]
            rewrites.append(Rewrite(self.moves.get(path, path), old, new))
            done = link.end
        return "".join(pieces) + text[done:], rewrites

    def agree(self, path: str, one: str, other: str) -> bool:
        """Whether two texts, after the moves, differ only in how their links are spelled."""

        def meaning(text: str) -> list[object]:
            links = list(self._links(path, text))
            edges = [0, *(at for link in links for at in (link.start, link.end)), len(text)]
            between = [text[start:end] for start, end in zip(edges[::2], edges[1::2], strict=True)]
            return [
                between,
                [self.after.resolve(path, k.target, k.wiki) or k.target for k in links],
            ]

        return meaning(one) == meaning(other)

    def _links(self, path: str, text: str) -> Iterable[Link]:
        if is_canvas(path):
            return canvas_links(text)
        if is_page(path):
            return find_links(text, self.dialect_of(path))
        from lorewell_indexer.wiki.bases import base_links  # It loads YAML.

        return base_links(text)

    def _may_concern(self, link: Link) -> bool:
        return self.names is None or not self.names.isdisjoint(names_asked(link.target))

    def _moved_path(self, link: Link) -> str:
        if link.key != "folder":
            return self.moves.get(self.before.exact(link.target) or "", link.target)
        for old, new in self.folders.items():
            if is_under(link.target.strip("/"), old):
                return link.target.replace(old, new, 1)
        return link.target

    def _retarget(self, source: str, link: Link) -> str:
        new_source = self.moves.get(source, source)
        old = self.before.resolve(source, link.target, link.wiki)
        if old is None:
            return self._dangling(source, new_source, link)
        new = self.moves.get(old, old)
        holds = self.after.resolve(new_source, link.target, link.wiki) == new
        if mount_of(new_source) != mount_of(new):
            # A path from one side to the other would mean nothing in another checkout.
            if holds or not self.after.resolve(new_source, new, link.wiki):
                return link.target
            return _like(link.target, self.after.shortest(new_source, new, link.wiki), old)
        by_file_name = fold(stem(old)) == fold(stem(self.before.split_qualifier(link.target)[1]))
        if holds and (not by_file_name or (old == new and source == new_source)):
            return link.target
        for candidate in self._spellings(source, new_source, link, old, new):
            target = _like(link.target, candidate, old)
            fits = not link.wiki or not re.search(r"[\[\]#|]", target)
            if fits and self.after.resolve(new_source, target, link.wiki) == new:
                return target
        raise Conflict(f"{source} links to {old}, and no link can name {new}. Choose another name.")

    def _spellings(self, source: str, new_source: str, link: Link, old: str, new: str) -> list[str]:
        """Ways to write the new target, starting with the style of the old one."""
        written = link.target
        relative = _relative(new_source, new)
        dotted = relative if relative.startswith("../") else f"./{relative}"
        shortest = self.after.shortest(new_source, new, link.wiki)
        fallbacks = [shortest, new, dotted]
        qualifier, rest = self.before.split_qualifier(written) if link.wiki else ("", written)
        if qualifier:
            return [*self._qualified(qualifier, rest, new), *fallbacks]
        if mount_of(source) != mount_of(old) or mount_of(source) != mount_of(new_source):
            return fallbacks if link.wiki else [relative, *fallbacks]
        if written.startswith("/"):
            return [f"/{within_mount(new)}"]
        beside = self.before.exact(relative_target(source, written)) == old
        if beside and self.after.exact(relative_target(new_source, written)) == new:
            # A direct path stays direct, even where the old one would still arrive by a detour.
            was_direct = written.count("/") == _relative(source, old).count("/")
            if not was_direct or written.count("/") <= relative.count("/"):
                return [written, dotted]
        if written.startswith("./") or (link.wiki and written.startswith("../")):
            return [dotted]
        if beside and not link.wiki:
            return [relative, *fallbacks]
        if written.count("/") == self.before.shortest(source, old, link.wiki).count("/"):
            return fallbacks
        if fold(stem(written)) != fold(stem(old)):  # A title, whose slashes are no folders.
            return fallbacks
        if self.before.exact(written) == old:
            return [new, *fallbacks]
        return ["/".join(new.split("/")[-1 - written.count("/") :]), *fallbacks]

    def _qualified(self, qualifier: str, rest: str, new: str) -> list[str]:
        homes = {name: f for name, f in self.after.qualifiers.items() if is_under(new, f)}
        names = sorted(
            homes, key=lambda n: (n != fold(qualifier), ("/" in n) != ("/" in qualifier))
        )
        if not names:
            return []
        name = qualifier if names[0] == fold(qualifier) else names[0]
        inside = new.removeprefix(homes[names[0]] + "/")
        endings = [inside] if "/" in rest else [inside.rpartition("/")[2], inside]
        return [f"{name}:{ending}" for ending in endings]

    def _dangling(self, source: str, new_source: str, link: Link) -> str:
        """Retarget a relative link to a file outside the wiki, so it points at the same place."""
        explicit = link.target.startswith(("./", "../"))
        names_a_file = not link.wiki and posixpath.splitext(link.target)[1]
        if parent(source) == parent(new_source) or link.target.startswith("/"):
            return link.target
        if not (names_a_file or explicit) or mount_of(source) != mount_of(new_source):
            return link.target
        target = _relative(new_source, relative_target(source, link.target))
        if link.target.endswith("/"):
            target += "/"
        needs_dot = link.target.startswith("./") or not names_a_file
        return f"./{target}" if needs_dot and not target.startswith("../") else target


def wikilink(resolver: Resolver, source: str, path: str) -> str:
    """The link that a new reference from the source to the page should use."""
    unique = len(resolver.named(fold(stem(path)))) <= 1
    target = replace(resolver, qualifiers={}).shortest(source, path) if not unique else stem(path)
    return f"[[{target[:-3] if is_page(target) else target}]]"


def _relative(source: str, target: str) -> str:
    # A deep imaginary root keeps the `..` of a target that lies outside the wiki.
    root = "/_" * 64 + "/"
    start, end = (posixpath.normpath(root + p) for p in (parent(source), target))
    return posixpath.relpath(end, start)


def _like(written: str, target: str, old: str) -> str:
    """Give the target the written link's suffix and, where the name stays, its letter case."""
    if is_page(old) and not is_page(written) and is_page(target):
        target = target[:-3]
    name = target.rpartition("/")[2]
    old_name = written.rpartition("/")[2]
    return target.removesuffix(name) + old_name if fold(name) == fold(old_name) else target


def _encoded(link: Link, old: str, target: str) -> str:
    if not link.wiki and link.quote != "<":
        escapes_letters = re.search(r"%[89a-f][0-9a-f]", old, re.IGNORECASE)
        unsafe = r"[\s%#<>]" if "(" in old else r"[\s%#<>()]"
        pattern = rf"{unsafe}|[^\0-\x7f]" if escapes_letters else unsafe
        target = re.sub(pattern, lambda found: quote(found[0]), target)
    elif not link.wiki:
        target = re.sub(r"[%#]", lambda found: quote(found[0]), target)
    return target.replace("'", "''") if link.quote == "'" else target
