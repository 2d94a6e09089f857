"""Works out all that erasing a page removes, before anything is touched."""

import contextlib
from collections.abc import Collection
from dataclasses import dataclass

from lorewell.memory.changes.page_trail import Trail
from lorewell.memory.changes.provisional import PROVISIONAL
from lorewell.memory.changes.traces import Traces, spread_of, traces_of
from lorewell.memory.core import proposal_format
from lorewell.memory.core.memory import Memory
from lorewell.memory.core.scopes import PROPOSALS, holds_prompts
from lorewell.memory.core.wiki import Wiki
from lorewell_indexer.errors import Invalid
from lorewell_indexer.index.lookup import Filter
from lorewell_indexer.wiki.fields import TRUE_WORDS
from lorewell_indexer.wiki.page import Entry, Page, parse_page, read_bytes, revision_of
from lorewell_indexer.wiki.paths import is_page, stem
from lorewell_indexer.wiki_history.lifelines import Lifelines

_BATCH = 2000


@dataclass(frozen=True)
class Plan:
    """All that an erasure removes. It is kept as JSON until done, to resume after a crash."""

    path: str
    paths: list[str]  # every name that the page has had
    files: dict[str, str]  # the page and what only repeats it, each with its revision
    versions: list[tuple[str, str, str]]  # the commit, path and blob of each that git holds
    attic: list[str]  # revisions that hold its text
    notes: dict[str, list[str]]  # by change, its paths in the attic's note
    sessions: dict[str, list[str]]  # the text that goes from each session page
    texts: list[str]  # local state that holds one of these goes
    events: int
    repeated_in: list[str]  # other pages that hold some of its text
    repeated_in_history: list[str]  # other pages that once did


def plan_for(
    memory: Memory, lifelines: Lifelines, path: str, trail: Trail, files: Collection[str]
) -> Plan:
    """Work out the plan for erasing a page. `files` are those on the disk that are this page."""
    wiki = memory.wiki
    contents = _contents(wiki, lifelines, trail, files)
    versions = [parse_page(name, data) for name, data in contents]
    pages = trail.pages | _offshoots(lifelines, versions)
    going = {name: revision_of(read_bytes(wiki.root / name)) for name in files}
    going |= _waiting_proposals(wiki, versions)
    sessions = {page.fields.text("session") for page in versions if page.type == "session"} - {""}
    learned = _left_by(wiki, sessions, {page.path for page in versions})
    going |= {entry.path: entry.revision for entry in learned}
    traces = traces_of(versions)
    spread = spread_of(memory, versions, traces, going)
    paths = {path, *(name for name, _ in contents), *(name for _, name in trail.changes)}
    # Rows of local state name a page by its id or path. A bare file name could be anyone's.
    names = {
        name for name in paths if "/" in name and (name in going or not wiki.lookup.entry(name))
    }
    ids = {*sessions, *(page.fields.text("id") for page in (*versions, *learned))}
    names |= {each for each in ids if len(each) >= 12} | {entry.path for entry in learned}
    held = [version for page in sorted(pages) for version in lifelines.versions[page]]
    return Plan(
        path,
        sorted(paths),
        going,
        [(version.commit, version.path, version.blob) for version in held],
        sorted(
            trail.revisions
            | _attic_holding(wiki, versions, spread.texts)
            | {entry.revision for entry in learned}
        ),
        {commit.note.id: [] for commit, _ in trail.changes}
        | {change: sorted(own) for change, own in trail.local.items()},
        spread.sessions,
        sorted(spread.texts | names),
        spread.events,
        spread.repeated_in,
        sorted(_once_repeating(lifelines, pages, traces) - set(spread.repeated_in)),
    )


def _contents(
    wiki: Wiki, lifelines: Lifelines, trail: Trail, files: Collection[str]
) -> set[tuple[str, bytes]]:
    """Every version of the page, with the path that it had."""
    held = [version for page in trail.pages for version in lifelines.versions[page]]
    lifelines.load(version.blob for version in held)
    contents = {(version.path, lifelines.content(version.blob)) for version in held}
    contents |= {(path, read_bytes(wiki.root / path)) for path in files}
    kept = filter(None, map(wiki.history.attic.version, trail.revisions))
    return contents | {(trail.changes[0][1], data) for data in kept}


def _offshoots(lifelines: Lifelines, versions: list[Page]) -> set[int]:
    """The proposals in history that quote the page, and its conflict copies that are gone."""
    copies = tuple(f"{page.path.removesuffix('.md')}-conflict-" for page in versions)
    ids = {page.fields.text("id") for page in versions} - {""}
    found = set()
    for page in lifelines.ended():
        first = lifelines.versions[page][0]
        if first.path.startswith(copies) and "-conflict-" in stem(first.path):
            original = lifelines.id_of(first).rpartition("-")[0]
            found |= {page} if not original or original in ids else set()
    proposals = {
        (page, version.blob)
        for page, held in lifelines.versions.items()
        for version in held
        if PROPOSALS in version.path.split("/")
    }
    lifelines.load(blob for _, blob in proposals)
    return found | {p for p, blob in proposals if _quotes(lifelines.content(blob), versions)}


def _waiting_proposals(wiki: Wiki, versions: list[Page]) -> dict[str, str]:
    folders = frozenset(f for f, place in wiki.scopes.folders.items() if place.special == PROPOSALS)
    waiting = wiki.lookup.revisions(Filter(folders))
    return {p: seen for p, seen in waiting.items() if _quotes(read_bytes(wiki.root / p), versions)}


def _left_by(wiki: Wiki, sessions: set[str], paths: set[str]) -> list[Entry]:
    """A session's automatic handoff, and what was learned from it that nobody has kept."""
    if not sessions:
        return []
    lookup = wiki.lookup
    learned = [
        entry
        for entry in lookup.entries(lookup.having([PROVISIONAL], *TRUE_WORDS))
        if entry.fields.text("session") in sessions or entry.fields.text("source") in paths
    ]
    own = lookup.entries(filter(holds_prompts, lookup.having(["session"], *sessions)))
    return learned + [entry for entry in own if entry.type == "handoff"]


def _quotes(proposal: bytes, versions: list[Page]) -> bool:
    """Whether a proposal would make one of these versions, or change one."""
    known = {(page.path, page.revision) for page in versions}
    with contextlib.suppress(Invalid):
        for step in proposal_format.parse(proposal.decode(errors="replace")):
            made = revision_of(step.text.encode()) if step.text else ""
            if (step.path, step.base) in known or (step.to or step.path, made) in known:
                return True
    return False


def _attic_holding(wiki: Wiki, versions: list[Page], texts: Collection[str]) -> set[str]:
    """Old versions of session pages and of local proposals, which quote the page."""
    found = {page.revision for page in versions}
    for revision in wiki.history.attic.revisions():
        data = wiki.history.attic.version(revision) or b""
        if any(text.encode() in data for text in texts):
            kind = parse_page("", data).type
            if kind in ("session", "handoff", "proposal"):
                found.add(revision)
    return found


def _once_repeating(lifelines: Lifelines, pages: set[int], traces: Traces) -> set[str]:
    """The other pages with an old version that holds some of the text, by their last paths."""
    current = {file.blob for file in lifelines.present.values()}
    owners = {
        version.blob: held[-1].path
        for page, held in lifelines.versions.items()
        for version in held
        if page not in pages and version.blob not in current and is_page(version.path)
    }
    blobs = list(owners)
    found = set()
    for start in range(0, len(blobs), _BATCH):
        batch = blobs[start : start + _BATCH]
        for blob, data in zip(batch, lifelines.git.objects(batch), strict=True):
            if traces.is_repeated_by((data or b"").decode(errors="replace")):
                found.add(owners[blob])
    return found
