"""Which pages a search or a listing covers."""

from dataclasses import dataclass, replace

from lorewell.memory.core.memory import Memory
from lorewell.memory.core.project_match import project_of
from lorewell.memory.core.scopes import Place, Scope
from lorewell.memory.text.times import past_moment
from lorewell.memory.validity.expiry import expired
from lorewell_indexer.errors import NotFound
from lorewell_indexer.index.lookup import Filter
from lorewell_indexer.wiki.mounts import is_mounted
from lorewell_indexer.wiki.paths import fold, is_under
from lorewell_indexer.wiki.tags import valid_tag

RETIRED = ("superseded", "merged")


@dataclass(frozen=True)
class Reach:
    """Which pages to search or list.

    By default: the caller's project, team and persona, global pages and unfiled ones."""

    all: bool = False  # other projects too
    project: str = ""  # this project in place of the caller's
    workspace: str = ""
    folder: str | None = None  # only what is under this folder, in any project
    shared: bool = True  # global pages
    unfiled: bool = True
    team: bool = True  # the pages in the caller's checkout
    own: bool = True  # the wiki's
    sessions: bool = True  # the pages in each scope's sessions folder
    archive: bool = False  # the archive in place of live pages
    include_expired: bool = False
    include_superseded: bool = False
    types: tuple[str, ...] = ()  # any of them
    tags: tuple[str, ...] = ()  # all of them
    pinned: bool = False
    since: float | None = None
    until: float | None = None
    only: frozenset[str] | None = None
    without: frozenset[str] = frozenset()

    def between(self, since: str, until: str, now: float) -> "Reach":
        """Narrow it to pages changed between two dates or ages. Either may be empty."""
        start = past_moment(since, now) if since else None
        return replace(
            self, since=start, until=past_moment(until, now, end_of_day=True) if until else None
        )

    def in_tier(self, memory: Memory, tier: str) -> "Reach":
        """Narrow it to the pages of one tier. One that names none is in the long one."""
        brief = {name: frozenset(memory.lookup.having(["tier"], name)) for name in ("short", "mid")}
        if tier == "long":
            return replace(self, without=self.without | brief["short"] | brief["mid"])
        return replace(self, only=brief[tier] if self.only is None else self.only & brief[tier])


EVERYTHING = Reach(all=True, include_expired=True, include_superseded=True)


def filter_for(memory: Memory, reach: Reach, guidance: bool = False) -> Filter:
    """Turn a reach into the index's filter. `guidance` lets in the scope files that have a body."""
    projects = _projects(memory, reach)
    team = _team(memory, reach)

    def covers(folder: str, place: Place) -> bool:
        if place.special or place.archived != reach.archive or not memory.may_see(place):
            return False
        if reach.folder is not None and not is_under(folder, reach.folder):
            return False
        if place.is_team or not reach.own:
            return place.is_team and bool(team)
        if place.scope is None:
            return reach.unfiled
        if not reach.sessions and is_under(folder, f"{place.scope.folder}/sessions"):
            return False
        if not place.scope.project:
            return reach.shared or bool(place.scope.persona)
        return projects is None or fold(place.scope.project) in projects

    hidden = reach.without | _scope_files(memory, guidance)
    hidden |= memory.audience.hidden(reach.unfiled)
    if team:
        hidden |= _unreadable_in_checkouts(memory)
    if not reach.include_expired:
        hidden |= expired(memory)
    if not reach.include_superseded:
        hidden |= superseded(memory)
    facts: list[tuple[str, tuple[str, ...]]]
    facts = [("tag", (tag.removeprefix("#"), valid_tag(tag))) for tag in reach.tags]
    facts += [("type", reach.types)] if reach.types else []
    facts += [("pinned", ("true",))] if reach.pinned else []
    viewer = (memory.persona, memory.caller.projects, memory.caller.kind)
    where = (
        reach.folder,
        reach.archive,
        reach.shared,
        reach.unfiled,
        reach.sessions,
        reach.own,
        team,
    )
    folders = memory.wiki.derived(
        ("folders", viewer, where, None if projects is None else frozenset(projects)),
        lambda: frozenset(f for f, place in memory.scopes.folders.items() if covers(f, place)),
    )
    return Filter(folders, tuple(facts), reach.only, hidden, reach.since, reach.until)


def described(memory: Memory, reach: Reach) -> str:
    """What was searched, in words."""
    projects = _projects(memory, reach)
    parts = (
        ["all projects"] if projects is None else [f"project {name}" for name in sorted(projects)]
    )
    parts += ["the team's pages"] if _team(memory, reach) else []
    parts += [f"persona {memory.persona}"] if memory.persona else []
    if not memory.caller.is_limited and memory.limits.reads_shared:
        parts += ["global"] if reach.shared else []
        parts += ["unfiled pages"] if reach.unfiled else []
    return ("the archive of " if reach.archive else "") + ", ".join(parts)


def known_project(memory: Memory, name: str) -> Scope:
    visible = [p for p in memory.scopes.projects if memory.may_see(Place(p))]
    if (project := memory.scopes.project(name)) is None or project not in visible:
        names = ", ".join(p.project for p in visible[:30]) or "none yet"
        raise NotFound(f"There is no project {name!r}. The projects: {names}.")
    return project


def superseded(memory: Memory) -> frozenset[str]:
    """The filed pages that are marked as replaced, or that another page says it replaces."""
    return memory.wiki.derived("superseded", lambda: _superseded(memory))


def _superseded(memory: Memory) -> frozenset[str]:
    lookup = memory.lookup
    scopes = memory.scopes
    found = set(lookup.having(["status"], *RETIRED))
    claimants = {path for _, path in lookup.facts("supersedes") if scopes.place(path).is_filed}
    resolver = lookup.resolver(scopes.qualifiers)
    claims = {
        (path, old)
        for path, links in lookup.link_targets(claimants - found).items()
        for target, wiki, key in links
        if key == "supersedes" and (old := resolver.resolve(path, target, wiki))
    }
    # Unmarked, a page yields only to one in its own scope, which reaches all the same readers.
    found |= {o for n, o in claims if (o, n) not in claims and scopes.place(o) == scopes.place(n)}
    return frozenset(path for path in found if scopes.place(path).is_filed)


def _scope_files(memory: Memory, only_empty: bool) -> frozenset[str]:
    def work_out() -> frozenset[str]:
        files = [scope.file for scope in memory.scopes.by_folder.values()]
        bodies = memory.lookup.bodies(files) if only_empty else {}
        return frozenset(file for file in files if not bodies.get(file, "").strip())

    return memory.wiki.derived(("scope files", only_empty), work_out)


def _team(memory: Memory, reach: Reach) -> str:
    """The mount of the caller's checkout, unless the reach is for other projects."""
    if not (reach.team and memory.team and memory.identity):
        return ""
    if reach.workspace or reach.project or memory.caller.project:
        here = project_of(memory.identity, memory.wiki)
        projects = _projects(memory, reach)
        if projects is not None and not (here and fold(here.project) in projects):
            return ""
    return memory.team.mount


def _unreadable_in_checkouts(memory: Memory) -> frozenset[str]:
    """The team pages that cannot be read, as in mid-merge. `status` and `lint` name them."""

    def work_out() -> frozenset[str]:
        damaged = list(filter(is_mounted, memory.lookup.problems()))
        bodies = memory.lookup.bodies(damaged)
        return frozenset(path for path in damaged if not bodies.get(path))

    return memory.wiki.derived("unreadable in checkouts", work_out)


def _projects(memory: Memory, reach: Reach) -> set[str] | None:
    """The folded names of the projects in reach, or None for all."""
    if reach.workspace:
        members = [p for p in memory.scopes.projects if fold(p.workspace) == fold(reach.workspace)]
        if not (members := [p for p in members if memory.may_see(Place(p))]):
            raise NotFound(
                f"There is no workspace {reach.workspace!r}. See `lorewell project list`."
            )
        return {fold(p.project) for p in members}
    if reach.project:
        return {fold(known_project(memory, reach.project).project)}
    # A caller on another machine who names no project gets all that it may read.
    if reach.all or reach.folder is not None or not memory.caller.is_placed:
        return None
    project = memory.project
    return {fold(project.project)} if project else set()
