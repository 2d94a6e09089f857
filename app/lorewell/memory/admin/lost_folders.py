"""Works out which repository a folder that is gone belonged to, from what its sessions show."""

import contextlib
import os
import re
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from itertools import takewhile
from pathlib import PurePath

from lorewell.memory.core import project_match
from lorewell.memory.core.identity import Identity, identify
from lorewell.memory.core.memory import Memory
from lorewell.memory.core.scopes import Scope
from lorewell.memory.text.data_files import table_beside
from lorewell_indexer.index.lookup import Filter
from lorewell_indexer.wiki.paths import slug
from lorewell_indexer.wiki_history.git import Git, GitError

_TABLE = table_beside(__file__)
_LAYOUTS = [re.compile(f"{pattern}(?=/|$)") for pattern in _TABLE["layouts"]]
_TRUNKS = frozenset(_TABLE["trunks"].split())
_FEWEST_PATHS = 3
_LEAST_SHARE = 0.3  # that two folders have in common, if they are one
_MAX_TRIED = 100  # paths or commits that are looked for in one checkout


@dataclass(eq=False)
class Group:
    """Folders of one repository. One with a `project` or a `checkout` is known already."""

    folders: list[str] = field(default_factory=list)  # those that are gone
    name: str = ""  # the repository's, where more than a folder's own name gives it
    project: str = ""
    checkout: str = ""
    remotes: Counter[str] = field(default_factory=Counter)
    commits: set[str] = field(default_factory=set)
    branches: set[str] = field(default_factory=set)
    paths: set[str] = field(default_factory=set)
    reasons: set[str] = field(default_factory=set)

    @property
    def remote(self) -> str:
        return next(iter(dict(self.remotes.most_common(1))), "")

    @property
    def label(self) -> str:
        """The name of its project, which may be yet to be made."""
        names = [slug(PurePath(folder).name) for folder in self.folders]
        words = zip(*(name.split("-") for name in names), strict=False)
        shared = [same[0] for same in takewhile(lambda column: len(set(column)) == 1, words)]
        own = "-".join(shared) or min(names, default="", key=len)
        return self.project or slug(self.remote.rpartition("/")[2] or self.name or own)

    def note(self, branch: str = "", files: Iterable[str] = ()) -> None:
        """Add a branch and files as evidence. `files` are named from the checkout's top.

        Top-level names are left out, as every repository has a README and a `src`."""
        self.branches |= {branch} if branch and branch.lower() not in _TRUNKS else set()
        for path in (PurePath(file) for file in files if not file.startswith(("/", "."))):
            self.paths |= {str(each) for each in (path, *path.parents) if len(each.parts) > 1}


def top_of(folder: str) -> str:
    """The top of the worktree that held a folder, as far as its path shows."""
    found = _layout(folder)
    return found[0] if found else str(identify(folder).checkout or folder)


def within_worktree(path: str, main: str) -> str:
    """A file of one of the main checkout's worktrees, as named from that worktree's top."""
    found = _layout(os.path.dirname(path))
    return path[found.end() + 1 :] if found and found.groupdict().get("main") == main else path


def lost(folder: str) -> Group:
    """A group for one folder that is gone, with what its path tells."""
    found = _layout(folder)
    told = found.groupdict() if found else {}
    group = Group([folder], name=slug(name) if (name := told.get("name")) else "")
    main = told.get("main") or folder
    if (identity := identify(main)).checkout:
        group.checkout = str(identity.folder)
    elif main != folder:
        group.name = slug(PurePath(main).name)
    group.reasons |= {"their paths"} if group.checkout or group.name else set()
    return group


def grouped(
    memory: Memory, groups: Sequence[Group], folders: Iterable[str], but: Sequence[Scope] = ()
) -> list[Group]:
    """Join the groups with each other, with the wiki's projects, and with checkouts that are here.

    `folders` may lie in such checkouts. The projects in `but` are not joined to.
    """
    found = [*_known(memory, [*folders, *(g.checkout for g in groups)], but), *groups]
    evidence: tuple[tuple[str, Callable[[Group, Group], float]], ...] = (
        ("their paths", lambda one, other: bool(one.checkout) and one.checkout == other.checkout),
        ("their remote", lambda one, other: bool(one.remote) and one.remote in other.remotes),
        ("their commits", _shared_commits),
        ("their paths", _same_name),
        ("their files", _shared_paths),
        ("their branches", _shared_branches),
        ("their files", _shared_paths),  # The groups have grown, and have more in common.
    )
    for reason, weigh in evidence:
        for group in sorted((g for g in found if g.folders), key=lambda g: len(g.paths)):
            is_sure = reason in ("their remote", "their commits") or bool(group.checkout)
            others = (o for o in found if o is not group and _may_be_one(group, o, is_sure))
            weights = sorted(((weigh(group, o), o) for o in others), key=lambda pair: -pair[0])
            # Where it fits two that cannot both be right, neither is a safe guess.
            rivals = [o for weight, o in weights[1:] if weight == weights[0][0]]
            if weights and weights[0][0] and all(_may_be_one(weights[0][1], o) for o in rivals):
                _join(weights[0][1], group, reason)
                found.remove(group)
    return sorted((g for g in found if g.folders), key=lambda group: group.label)


def _layout(folder: str) -> re.Match[str] | None:
    return next(filter(None, (layout.match(folder) for layout in _LAYOUTS)), None)


def _known(memory: Memory, folders: Iterable[str], but: Sequence[Scope]) -> list[Group]:
    by_project = {}
    stamped: set[str] = set()
    for project in (project for project in memory.scopes.projects if project not in but):
        remotes = Counter(project_match.remotes_of(project))
        group = Group(name=project.project, project=project.project, remotes=remotes)
        by_project[project.project] = group
        for entry in memory.lookup.listing(Filter(frozenset([f"{project.folder}/sessions"]))):
            group.note(entry.fields.text("branch"), entry.fields.each("changed"))
            stamped.add(entry.fields.text("folder"))
    unfiled: dict[PurePath, Group] = {}
    for folder in sorted(filter(os.path.isdir, {memory.caller.cwd, *folders, *stamped})):
        there = memory.acting(cwd=folder, project="")
        if (identity := there.identity) and identity.checkout and there.folder_in_wiki is None:
            known = by_project.get(there.project.project) if there.project else None
            group = known or unfiled.setdefault(identity.folder, _of_checkout(identity))
            group.checkout = group.checkout or str(identity.folder)
    return [*by_project.values(), *unfiled.values()]


def _of_checkout(identity: Identity) -> Group:
    return Group(name=slug(identity.name), remotes=Counter(identity.remotes))


def _may_be_one(one: Group, other: Group, is_sure: bool = False) -> bool:
    if one.project and other.project:
        return False
    if one.remote and other.remote:
        return one.remote in other.remotes or one.checkout == other.checkout != ""
    if one.checkout and other.checkout:
        return one.checkout == other.checkout
    return is_sure or not (one.name and other.name) or not _names(one).isdisjoint(_names(other))


def _names(group: Group) -> set[str]:
    own = (PurePath(folder).name for folder in group.folders if not _layout(folder))
    told = (group.name, PurePath(group.checkout).name, group.remote.rpartition("/")[2], *own)
    return {slug(name) for name in told if name}


def _same_name(one: Group, other: Group) -> bool:
    return not _names(one).isdisjoint(_names(other))


def _shared_commits(one: Group, other: Group) -> int:
    git = identify(other.checkout).git if other.checkout else None
    tried = sorted(one.commits)
    if not (git and tried):
        return len(one.commits & other.commits)
    with contextlib.suppress(GitError):
        asked = [f"{commit}^{{commit}}" for commit in tried[:_MAX_TRIED]]
        return len(asked) - len(Git(git.own, git.top).missing(asked))
    return 0


def _shared_branches(one: Group, other: Group) -> int:
    git = identify(other.checkout).git if other.checkout and one.branches else None
    return sum(b in other.branches or bool(git and git.has_branch(b)) for b in one.branches)


def _shared_paths(one: Group, other: Group) -> float:
    """The share of one's paths that the other has, if that is enough to go by."""
    tried = sorted(one.paths)[:: 1 + len(one.paths) // _MAX_TRIED] if other.checkout else one.paths
    shared = sum(
        path in other.paths or (bool(other.checkout) and os.path.exists(f"{other.checkout}/{path}"))
        for path in tried
    )
    return shared / len(tried) if shared >= max(_FEWEST_PATHS, _LEAST_SHARE * len(tried)) else 0


def _join(group: Group, other: Group, reason: str) -> None:
    group.folders += other.folders
    group.name = group.name or other.name
    group.project = group.project or other.project
    group.checkout = group.checkout or other.checkout
    group.remotes += other.remotes
    group.commits |= other.commits
    group.branches |= other.branches
    group.paths |= other.paths
    group.reasons |= other.reasons | {reason}
