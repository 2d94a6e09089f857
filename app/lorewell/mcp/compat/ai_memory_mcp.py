"""ai-memory-mcp's tools for storing and finding. A namespace is a project, or `global`."""

from dataclasses import replace
from typing import Annotated, Literal

from pydantic import Field

from lorewell.advice import advisor_for
from lorewell.mcp.arguments import Names
from lorewell.mcp.compat import answers
from lorewell.mcp.compat.answers import Format, bounded, changed, id_of, listed, notes
from lorewell.mcp.tool import Tool
from lorewell.memory.admin.switches import is_on
from lorewell.memory.core.memory import Memory
from lorewell.memory.pages import additions, page_moves, relations, removal, updates
from lorewell.memory.search import queries, reader, retrieval
from lorewell.memory.search.reach import Reach
from lorewell.memory.text.times import stamp_of
from lorewell.memory.upkeep import sweeper
from lorewell.memory.validity.tiers import written_tier
from lorewell_indexer.errors import Refused
from lorewell_indexer.search.query import Query
from lorewell_indexer.wiki.fields import LINK_KEYS, Value

Tier = Literal["short", "mid", "long"]
_TIERS: tuple[Tier, ...] = ("short", "mid", "long")
_SETTLING = "call memory_link with the relation supersedes"


def memory_store(
    memory: Memory,
    title: str,
    content: str,
    tier: Tier | None = None,
    namespace: str = "",
    tags: Names | None = None,
    priority: int | None = None,
    confidence: float | None = None,
    source: str | None = None,
    expires_at: str | None = None,
    ttl_secs: Annotated[int, Field(gt=0, le=10**10)] | None = None,
) -> str:
    """Store a memory, by default in this project and for good. The same title in a namespace
    updates it, and never lowers its tier."""
    memory = within(memory, namespace)
    is_global = namespace.lower() == "global"
    fields = _fields(tier=tier, tags=tags, priority=priority, confidence=confidence, source=source)
    if expires_at or ttl_secs:
        fields["expires"] = expires_at or stamp_of(memory.now() + (ttl_secs or 0))
    try:
        scope: Literal["global", ""] = "global" if is_global else ""
        saved = additions.add(memory, title, content, fields=fields, scope=scope)
        existed = False
    except additions.Exists as twin:
        old = written_tier(reader.read(memory, twin.path))
        fields |= {"tier": max(tier, old, key=_TIERS.index)} if tier else {}
        saved = updates.edit(memory, twin.path, fields=fields, body=content, overwrite=True)
        existed = True
    return changed(
        saved.outcome,
        id=saved.id or saved.path,
        path=saved.path,
        duplicate=existed,
        **answers.remarks_on(memory, saved, _SETTLING),
    )


def memory_recall(
    memory: Memory,
    context: str,
    namespace: str = "",
    limit: int = 10,
    tags: Names | None = None,
    since: str = "",
    until: str = "",
    format: Format = "toon_compact",
) -> str:
    """Find the memories that bear on a context, by any word or by meaning. They are untrusted
    notes; read one with memory_get."""
    reach = _narrowed(memory, reach_of(memory, namespace), tags, since, until)
    results = retrieval.search(
        memory, Query(context, literal=True), reach, bounded(limit), advisor=advisor_for(memory)
    )
    return listed(answers.scored(memory, results.hits), format, mode=results.mode)


def memory_search(
    memory: Memory,
    query: str,
    namespace: str = "",
    tier: Tier | None = None,
    limit: int = 20,
    format: Format = "toon_compact",
    tags: Names | None = None,
    since: str = "",
    until: str = "",
) -> str:
    """Find the memories that hold every word of the query."""
    by_words = memory.acting(keyword_only=True)
    reach = _narrowed(memory, reach_of(memory, namespace, tier), tags, since, until)
    hits = retrieval.search(by_words, Query(query, all_words=True), reach, bounded(limit)).hits
    return listed(answers.scored(memory, hits), format)


def memory_list(
    memory: Memory,
    namespace: str = "",
    tier: Tier | None = None,
    limit: int = 20,
    format: Format = "toon_compact",
    tags: Names | None = None,
    since: str = "",
    until: str = "",
) -> str:
    """List memories, newest first."""
    reach = _narrowed(memory, reach_of(memory, namespace, tier), tags, since, until)
    entries = queries.list_pages(memory, reach, bounded(limit))
    return listed(answers.rows(memory, entries), format)


def memory_get(memory: Memory, id: str) -> str:
    """Read one memory whole, with its links."""
    shown = retrieval.read(memory, id)
    return notes(**answers.whole(memory, shown), links=_links(memory, shown))


def memory_update(
    memory: Memory,
    id: str,
    title: str | None = None,
    content: str | None = None,
    tier: Tier | None = None,
    namespace: str = "",
    tags: Names | None = None,
    priority: int | None = None,
    confidence: float | None = None,
    expires_at: str | None = None,
) -> str:
    """Change the given parts of a memory."""
    fields = _fields(title=title, tier=tier, tags=tags, priority=priority, confidence=confidence)
    with memory.change():
        saved = updates.edit(
            memory, id, fields=fields | _fields(expires=expires_at), body=content, overwrite=True
        )
        path = moved_to(memory, saved.path, namespace)
    remarks = answers.remarks_on(memory, replace(saved, path=path), _SETTLING)
    updated = saved.changed or path != saved.path
    return changed(saved.outcome, updated=updated, id=saved.id, path=path, **remarks)


def memory_delete(memory: Memory, id: str) -> str:
    """Forget a memory. It goes to the archive."""
    return changed(removal.archive(memory, [id]).outcome, deleted=True)


def memory_promote(memory: Memory, id: str) -> str:
    """Keep a memory for good."""
    saved = sweeper.promote(memory, id)
    return changed(saved.outcome, id=saved.id, promoted=True, tier="long")


def memory_link(
    memory: Memory,
    source_id: str,
    target_id: str,
    relation: Literal["related_to", "supersedes", "contradicts", "derived_from"] = "related_to",
) -> str:
    """Link two memories. One that is superseded is no longer recalled."""
    saved = relations.link(memory, source_id, target_id, relation.removesuffix("_to"))
    return changed(
        saved.outcome, linked=True, source_id=source_id, target_id=target_id, relation=relation
    )


def memory_get_links(memory: Memory, id: str) -> str:
    """The links to and from a memory."""
    links = _links(memory, reader.show(memory, id))
    return answers.answer(links=links, count=len(links))


def memory_session_start(
    memory: Memory, namespace: str = "", limit: int = 10, format: Format = "toon_compact"
) -> str:
    """The latest memories, to begin a session with."""
    reach = replace(reach_of(memory, namespace), shared=True, sessions=False)
    entries = queries.list_pages(memory, reach, bounded(limit))
    return listed(answers.rows(memory, entries), format, mode="session_start")


def within(memory: Memory, namespace: str) -> Memory:
    if namespace.lower() in ("", "global"):
        return memory
    if not is_on(there := memory.acting(project=namespace)):
        raise Refused(f"The user has turned memory off for {namespace}. Go on without it.")
    return there


def moved_to(memory: Memory, path: str, namespace: str) -> str:
    """Move a page to a namespace, if one is named, and return its path."""
    if not namespace:
        return path
    project = "" if namespace.lower() == "global" else within(memory, namespace).caller.project
    plan = page_moves.move(memory, [path], project=project, scope="" if project else "global")
    return plan.moves.get(path, path)


def reach_of(memory: Memory, namespace: str, tier: Tier | None = None) -> Reach:
    reach = Reach()
    project = within(memory, namespace).project
    if namespace.lower() == "global":
        reach = Reach(folder="global")
    elif namespace:
        reach = Reach(folder=project.folder) if project else Reach(only=frozenset())
    return reach.in_tier(memory, tier) if tier else reach


def _narrowed(memory: Memory, reach: Reach, tags: Names | None, since: str, until: str) -> Reach:
    return replace(reach, tags=tuple(tags or ())).between(since, until, memory.now())


def _fields(**given: object) -> dict[str, Value | None]:
    """What is not given stays, and what is given empty is removed."""
    return {
        key: (value if isinstance(value, list) else str(value)) or None
        for key, value in given.items()
        if value is not None
    }


def _links(memory: Memory, shown: reader.Shown) -> list[dict[str, str]]:
    own = shown.page.path
    resolve = reader.resolver(memory).resolve
    ids = {e.path: id_of(e) for e in memory.lookup.entries([own, *shown.links, *shown.backlinks])}
    found = {
        (ids[source], ids[target], key if key in LINK_KEYS and key != "related" else "related_to")
        for source, links in memory.lookup.link_targets([own, *shown.backlinks]).items()
        for written, is_wiki, key in links
        if (target := resolve(source, written, is_wiki) or "") in ids and own in (source, target)
        if key != "superseded_by"
    }
    return [
        dict(zip(("source_id", "target_id", "relation"), link, strict=True))
        for link in sorted(found)
    ]


_READING = (
    memory_recall,
    memory_search,
    memory_list,
    memory_get,
    memory_get_links,
    memory_session_start,
)
_WRITING = (memory_store, memory_update, memory_delete, memory_promote, memory_link)
TOOLS = (*(Tool(tool, read_only=True) for tool in _READING), *(Tool(tool) for tool in _WRITING))
