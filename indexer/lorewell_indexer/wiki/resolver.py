"""Decides which file a link means, as Obsidian does."""

import posixpath
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field, replace

from lorewell_indexer.wiki.mounts import mount_of
from lorewell_indexer.wiki.paths import fold, is_page, is_under, parent, stem

Lookup = Callable[[str], list[str]]


@dataclass(frozen=True)
class Resolver:
    """Resolves links to paths.

    `named` finds files by folded stem; `also_named` finds pages by alias, title or id. `qualifiers`
    gives the folder that each `name` in `[[name:path]]` stands for. `reaches_wiki` says whether a
    mounted page's links may lead to the wiki's own pages."""

    named: Lookup
    also_named: Lookup
    qualifiers: Mapping[str, str] = field(default_factory=dict)
    reaches_wiki: Callable[[str], bool] = lambda _: False

    def resolve(self, source: str, target: str, wiki: bool = True) -> str | None:
        """The path that a link leads to, preferring the source's own side: the wiki, or a mount."""
        if not (mount := mount_of(source)):
            found = self._resolve(source, target, wiki)
            return (
                (self._on("")._resolve(source, target, wiki) or found)
                if found and mount_of(found)
                else found
            )
        rooted = f"/{mount}{target}" if target.startswith("/") else target
        found = self._on(mount)._resolve(source, rooted, wiki)
        if found or target.startswith(("/", "./", "../")) or not self.reaches_wiki(source):
            return found
        return self._on("")._resolve("", target, wiki)

    def _on(self, mount: str) -> "Resolver":
        def narrowed(lookup: Lookup) -> Lookup:
            return lambda name: [path for path in lookup(name) if mount_of(path) == mount]

        return replace(self, named=narrowed(self.named), also_named=narrowed(self.also_named))

    def _resolve(self, source: str, target: str, wiki: bool) -> str | None:
        qualifier, rest = self.split_qualifier(target) if wiki else ("", target)
        if qualifier:
            folder = self.qualifiers[fold(qualifier)]
            found = [path for path in self._ending(rest) if is_under(path, folder)]
            found = found or [p for p in self.also_named(fold(rest)) if is_under(p, folder)]
            return self.exact(f"{folder}/{rest}") or _nearest(folder + "/", found)
        if target.startswith("/"):
            return self.exact(target[1:])
        beside = relative_target(source, target)
        if target.startswith(("./", "../")):
            return self.exact(beside)
        for path in (target, beside) if wiki else (beside, target):
            if exact := self.exact(path):
                return exact
        return _nearest(
            source, self._ending(target) or (self.also_named(fold(target)) if wiki else [])
        )

    def split_qualifier(self, target: str) -> tuple[str, str]:
        qualifier, colon, rest = target.partition(":")
        known = colon and rest and fold(qualifier) in self.qualifiers
        return (qualifier, rest) if known else ("", target)

    def exact(self, path: str) -> str | None:
        """The file at this path, which may lack `.md` or differ in letter case."""
        wanted = _bare(path)
        found = [p for p in self.named(fold(stem(path))) if _bare(p) == wanted]
        return min(
            found, key=lambda p: (not is_page(p), p not in (path, path + ".md"), p), default=None
        )

    def shortest(self, source: str, path: str, wiki: bool = True) -> str:
        """The shortest ending of the path that resolves to it from the source."""
        parts = path.split("/")
        endings = ("/".join(parts[-count:]) for count in range(1, len(parts) + 1))
        return next((e for e in endings if self.resolve(source, e, wiki) == path), path)

    def _ending(self, target: str) -> list[str]:
        ending = "/" + _bare(target)
        found = [p for p in self.named(fold(stem(target))) if f"/{_bare(p)}".endswith(ending)]
        return [path for path in found if is_page(path)] or found


def over_files(
    files: Iterable[str], other_names: Iterable[tuple[str, str]], qualifiers: Mapping[str, str]
) -> Resolver:
    """A resolver over a list of paths and (folded name, path) pairs."""
    by_stem = defaultdict(list)
    by_other = defaultdict(list)
    for path in files:
        by_stem[fold(stem(path))].append(path)
    for name, path in other_names:
        by_other[name].append(path)
    return Resolver(lambda n: by_stem.get(n, []), lambda n: by_other.get(n, []), qualifiers)


def relative_target(source: str, target: str) -> str:
    return posixpath.normpath(posixpath.join(parent(source), target))


def _bare(path: str) -> str:
    return fold(path[:-3] if is_page(path) else path)


def _nearest(source: str, paths: list[str]) -> str | None:
    def distance(path: str) -> tuple[int, int, str]:
        shared = posixpath.commonpath([f"/{parent(source)}", f"/{parent(path)}"]).rstrip("/")
        return -shared.count("/"), len(path), path

    return min(paths, key=distance, default=None)
