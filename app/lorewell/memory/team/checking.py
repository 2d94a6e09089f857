"""Checks a checkout's team pages from its files alone: with no wiki, index, model or service."""

import os
import posixpath
import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from lorewell.memory.core.identity import MARKER, Identity, identify
from lorewell.memory.core.team_pages import files
from lorewell.memory.core.team_pages.layout import Layout, layout_for
from lorewell.memory.core.team_pages.reading import CONFLICTED, team_page
from lorewell.memory.text.globs import matching
from lorewell.memory.text.redaction import MARK, Redactor, printable
from lorewell_indexer.errors import Invalid, NotFound
from lorewell_indexer.wiki.links import find_links
from lorewell_indexer.wiki.page import Page, parse_page
from lorewell_indexer.wiki.paths import fold
from lorewell_indexer.wiki.resolver import Resolver, over_files, relative_target
from lorewell_indexer.wiki_history.git import Git, GitError

_PERSONAL_KEYS = ("host", "folder", "session")
_KIND = re.compile(rf"{re.escape(MARK)}([a-z-]+)\]")


@dataclass(frozen=True)
class Problem:
    path: str
    rule: str
    message: str
    line: int | None = None


@dataclass(frozen=True)
class Affected:
    """A page that stayed as it was while its code changed."""

    path: str
    title: str
    files: list[str]


@dataclass(frozen=True)
class Report:
    """The result of checking a team's pages. Paths are relative to the top of the checkout."""

    pages: int
    problems: list[Problem]
    affected: list[Affected]


def check(cwd: str, redactor: Redactor, since: str = "") -> Report:
    identity = identify(cwd)
    if (layout := layout_for(identity, cwd)) is None:
        raise NotFound(f"No {MARKER} here names a team's folders. Run `lorewell team init`.")
    assert identity.checkout and identity.git_folder
    git = Git(identity.git_folder, identity.checkout)
    changed = _changed_since(git, since) if since else []
    part = layout.top.relative_to(identity.checkout)
    pages, problems = _read(layout, part)
    listed = _names(git, "ls-files", "-z", "--cached", "--others", "--exclude-standard")
    present = {path for path in listed if os.path.lexists(identity.checkout / path)}
    names = [
        (fold(name), page.path)
        for page in pages
        for name in (page.title, page.fields.text("id"), *page.fields.aliases)
    ]
    resolver = over_files(present | {page.path for page in pages}, names, {})
    for page in pages:
        is_ours = layout.is_writable(Path(page.path).relative_to(part).as_posix())
        problems += [*_secrets(page, redactor), *_links(page, resolver, identity, is_ours)]
    problems += _repeated_ids(pages)
    problems.sort(key=lambda problem: (problem.path, problem.line or 0))
    return Report(len(pages), problems, list(_affected(pages, changed, part)))


def _read(layout: Layout, part: Path) -> tuple[list[Page], list[Problem]]:
    listing = files.list_pages(layout)
    pages = []
    problems = [Problem((part / MARKER).as_posix(), "marker", why) for why in layout.problems]
    causes = dict(listing.left_out)
    causes |= {p: "it does not exist" for p in layout.read if not (layout.top / p).exists()}
    for path in listing.pages:
        try:
            data = files.read_file(layout.top, path)[0]
        except OSError as error:
            causes[path] = f"it cannot be read: {error.strerror}"
            continue
        page = team_page((part / path).as_posix(), data)
        if page.problem:
            causes[path] = page.problem
        pages.append(page)
        whole = team_page(page.path, data, trust="own").fields
        for key in ("files", "commands"):
            if unused := [item for item in whole.each(key) if item not in page.fields.each(key)]:
                message = f"Its {key} are too many, too long or outside the checkout: {unused[0]}"
                problems.append(Problem(page.path, "bad-value", message[:200]))
        header = parse_page(path, data).fields if layout.is_writable(path) else {}
        if keys := [key for key in _PERSONAL_KEYS if header.get(key)]:
            message = f"Its header tells of one person's machine. Remove {', '.join(keys)}."
            problems.append(Problem(page.path, "personal", message))
    for path, cause in causes.items():
        rule = "conflict" if cause == CONFLICTED else "unreadable"
        problems.append(Problem((part / path).as_posix(), rule, f"{cause[0].upper()}{cause[1:]}."))
    return pages, problems


def _secrets(page: Page, redactor: Redactor) -> Iterator[Problem]:
    """Report a secret in a page by its kind and line, never by its text."""
    text = printable(page.text)
    if (clean := redactor(text)) != text:
        kinds = set(_KIND.findall(clean))
        kinds = kinds - set(_KIND.findall(text)) or kinds
        pairs = enumerate(zip(text.split("\n"), clean.split("\n"), strict=False), 1)
        line = next((number for number, (one, other) in pairs if one != other), None)
        message = f"It seems to hold a secret ({', '.join(sorted(kinds))}). Remove it."
        yield Problem(page.path, "secret", message, line)


def _links(page: Page, resolver: Resolver, identity: Identity, is_ours: bool) -> Iterator[Problem]:
    assert identity.checkout
    told = set()
    for link in find_links(page.text):
        if link.target in told or resolver.resolve(page.path, link.target, link.wiki):
            continue
        told.add(link.target)
        beside = posixpath.normpath(relative_target(page.path, link.target).lstrip("/"))
        if link.wiki and not is_ours:  # Other tools' files have no wikilinks.
            continue
        if beside.split("/")[0] == "..":
            fate = "out of the repository"
        elif os.path.isdir(identity.checkout / beside.replace("\0", "")):
            continue
        else:
            fate = "nowhere"
        line = page.text.count("\n", 0, link.start) + 1
        yield Problem(page.path, "broken-link", f"The link to {link.target} leads {fate}.", line)


def _repeated_ids(pages: list[Page]) -> Iterator[Problem]:
    first: dict[str, str] = {}
    for page in pages:
        if (name := page.fields.word("id")) and first.setdefault(name, page.path) != page.path:
            yield Problem(page.path, "duplicate-id", f"Its id is also that of {first[name]}.")


def _affected(pages: list[Page], changed: list[str], part: Path) -> Iterator[Affected]:
    """Yield the unchanged pages whose `files` match a changed file.

    `files` count from the top of the checkout, and from the marker's folder.
    """
    spellings = {path.removeprefix(f"{part.as_posix()}/"): path for path in changed}
    spellings |= {path: path for path in changed}
    for page in pages:
        if page.path not in spellings and page.fields.word("status") != "superseded":
            found = {spellings[path] for path in matching(page.fields.each("files"), spellings)}
            if found:
                yield Affected(page.path, page.title, sorted(found))


def _changed_since(git: Git, since: str) -> list[str]:
    """List the files that this branch's commits have changed since it forked from `since`."""
    try:
        fork = git.run("merge-base", "--", since, "HEAD").decode().strip()
    except GitError:
        raise Invalid(
            f"This branch cannot be compared with {since!r}. Check the name; "
            "a shallow clone needs `git fetch --unshallow` first."
        ) from None
    return _names(git, "diff-tree", "-r", "-z", "--name-only", fork, "HEAD", "--")


def _names(git: Git, *arguments: str) -> list[str]:
    return git.run(*arguments).decode(errors="replace").split("\0")[:-1]
