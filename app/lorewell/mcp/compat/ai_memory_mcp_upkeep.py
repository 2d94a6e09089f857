"""ai-memory-mcp's tools for upkeep, the archive and a namespace's standard."""

from dataclasses import asdict, replace

from lorewell import __version__
from lorewell.mcp.arguments import Names
from lorewell.mcp.compat.ai_memory_mcp import Tier, moved_to, reach_of
from lorewell.mcp.compat.answers import (
    NO_LLM,
    answer,
    bounded,
    changed,
    has_llm,
    notes,
    rows,
    whole,
)
from lorewell.mcp.tool import Tool
from lorewell.memory.core.index_jobs import search_mode
from lorewell.memory.core.memory import Memory
from lorewell.memory.core.scopes import ARCHIVE
from lorewell.memory.pages import merges, removal, updates
from lorewell.memory.search import keywords, queries, reader, refs, retrieval
from lorewell.memory.search.contradictions.wording import Statement, disagreement
from lorewell.memory.search.reach import EVERYTHING
from lorewell.memory.upkeep import statistics, sweeper
from lorewell_indexer.errors import Invalid, Refused
from lorewell_indexer.storage.draft import Outcome
from lorewell_indexer.wiki.page import Entry
from lorewell_indexer.wiki.paths import is_under

_STANDARD = "standard"  # the header key that marks it; pinning puts it in every briefing
_MAX_NAMED = 200


def memory_forget(
    memory: Memory,
    namespace: str = "",
    pattern: str = "",
    tier: Tier | None = None,
    dry_run: bool = False,
) -> str:
    """Archive every memory that matches. With no namespace, this project's and global ones."""
    if not (namespace or pattern.strip() or tier):
        raise Invalid("Give a namespace, a pattern or a tier.")
    reachable = {entry.path for entry in queries.list_pages(memory, reach_of(memory, namespace))}
    matching = removal.to_forget(memory, pattern or "*", tier=tier or "")
    paths = [entry.path for entry in matching if entry.path in reachable]
    if dry_run:
        return answer(would_delete=len(paths), dry_run=True, paths=paths[:_MAX_NAMED])
    outcome = removal.archive(memory, paths).outcome if paths else Outcome()
    return changed(outcome, deleted=len(paths), archived=True)


def memory_consolidate(
    memory: Memory, ids: Names, title: str, summary: str | None = None, namespace: str = ""
) -> str:
    """Merge memories into the first. With no summary, their texts are joined."""
    with memory.change():
        saved = merges.merge(memory, ids, title=title, body=summary or None)
        path = moved_to(memory, saved.path, namespace)
    return changed(saved.outcome, id=saved.id or path, path=path, consolidated=len(ids))


def memory_gc(memory: Memory, dry_run: bool = False) -> str:
    """Archive the memories that have expired."""
    swept = sweeper.sweep(memory, dry_run)
    return changed(swept.outcome, collected=len(swept.archived), dry_run=dry_run)


def memory_auto_tag(memory: Memory, id: str) -> str:
    """Suggest tags for a memory. Apply them with memory_update."""
    if has_llm(memory):
        from lorewell.llm.tagging import suggest_tags

        return notes(id=id, suggested_tags=suggest_tags(memory, id))
    note = f"These are its keywords. For more: {NO_LLM}"
    return notes(id=id, suggested_tags=keywords.keywords(memory, id, 5), note=note)


def memory_expand_query(memory: Memory, query: str) -> str:
    """Suggest other words for a query. It needs an LLM."""
    if not has_llm(memory):
        raise Refused(f"{NO_LLM} memory_recall already searches by meaning.")
    from lorewell.llm.expanding import expand_query

    return notes(original=query, expanded_terms=expand_query(memory, query))


def memory_detect_contradiction(memory: Memory, id_a: str, id_b: str) -> str:
    """Whether two memories seem to contradict each other."""
    if has_llm(memory):
        from lorewell.llm.contradictions import contradiction

        reason = contradiction(memory, id_a, id_b)
        return notes(contradicts=bool(reason), reason=reason)
    first = reader.read(memory, id_a)
    second = reader.read(memory, id_b)
    clash = disagreement(Statement(first.title, first.body), Statement(second.title, second.body))
    note = f"Only their wording was compared. For more: {NO_LLM}"
    return notes(contradicts=bool(clash), reason=str(clash or ""), note=note)


def memory_archive_list(
    memory: Memory, namespace: str = "", limit: int = 50, offset: int = 0
) -> str:
    """List archived memories, the latest first."""
    found = rows(memory, _archived(memory, namespace)[max(0, offset) :][: bounded(limit)])
    return notes(archived=found, count=len(found))


def memory_archive_restore(memory: Memory, id: str) -> str:
    """Bring a memory back from the archive."""
    plan = removal.restore(memory, [id])
    (path, *_) = plan.moves.values()
    return changed(plan.outcome, restored=True, id=id, path=path)


def memory_archive_purge(memory: Memory, older_than_days: int = 0) -> str:
    """Delete what has been in the archive this long. The wiki's history still has it."""
    if older_than_days < 0:
        raise Invalid("`older_than_days` is 0 or more.")
    with memory.change() as draft:
        purged = removal.purge_archive(memory, older_than_days * 86_400)
    return changed(draft.outcome, purged=len(purged))


def memory_archive_stats(memory: Memory) -> str:
    """Count what the archive holds."""
    counts = removal.archive_statistics(memory)
    return answer(archived_total=counts.pages, by_namespace=counts.by_scope)


def memory_stats(memory: Memory) -> str:
    """Count the memories."""
    counts = asdict(statistics.statistics(memory))
    return notes(total=queries.count_pages(memory, EVERYTHING), **counts)


def memory_capabilities(memory: Memory) -> str:
    """What this server can do."""
    is_hybrid = search_mode(memory)[0] == "hybrid"
    features = {"keyword_search": True, "semantic_search": is_hybrid, "hybrid_recall": is_hybrid}
    tier = "semantic" if is_hybrid else "keyword"
    return answer(server="lorewell", version=__version__, tier=tier, features=features)


def memory_namespace_set_standard(memory: Memory, namespace: str, id: str) -> str:
    """Make one of a namespace's memories its standard, which every briefing there starts with."""
    with memory.change(f"Set the standard of {namespace}") as draft:
        path = refs.resolve(memory, id)
        if not is_under(path, reach_of(memory, namespace).folder or "/"):
            raise Invalid(f"{path} is not in {namespace}. Move it there with memory_update.")
        _clear(memory, namespace, but=path)
        updates.edit(memory, path, fields={_STANDARD: "true", "pinned": "true"})
    return changed(draft.outcome, set=True, namespace=namespace, standard_id=id)


def memory_namespace_get_standard(memory: Memory, namespace: str) -> str:
    """Read a namespace's standard."""
    for entry in _standards(memory, namespace):
        found = whole(memory, retrieval.read(memory, entry.path))
        return notes(**found, standard_id=found["id"])
    return answer(namespace=namespace, standard_id=None)


def memory_namespace_clear_standard(memory: Memory, namespace: str) -> str:
    """Make the standard an ordinary memory again."""
    with memory.change(f"Clear the standard of {namespace}") as draft:
        cleared = _clear(memory, namespace)
    return changed(draft.outcome, cleared=cleared, namespace=namespace)


def _standards(memory: Memory, namespace: str) -> list[Entry]:
    pinned = queries.list_pages(memory, replace(reach_of(memory, namespace), pinned=True))
    return [entry for entry in pinned if entry.fields.flag(_STANDARD)]


def _clear(memory: Memory, namespace: str, but: str = "") -> bool:
    paths = [entry.path for entry in _standards(memory, namespace) if entry.path != but]
    for path in paths:
        updates.edit(memory, path, fields={_STANDARD: None, "pinned": None})
    return bool(paths)


def _archived(memory: Memory, namespace: str) -> list[Entry]:
    folder = reach_of(memory, namespace).folder or "/"
    entries = (item.entry for item in removal.archived(memory))
    return [e for e in entries if not namespace or is_under(e.path, f"{ARCHIVE}/{folder}")]


_READING = (
    *(memory_auto_tag, memory_expand_query, memory_detect_contradiction, memory_archive_list),
    *(memory_archive_stats, memory_stats, memory_capabilities, memory_namespace_get_standard),
)
_WRITING = (
    *(memory_forget, memory_consolidate, memory_gc, memory_archive_restore),
    *(memory_namespace_set_standard, memory_namespace_clear_standard),
)
TOOLS = (
    *(Tool(tool, read_only=True) for tool in _READING),
    *(Tool(tool) for tool in _WRITING),
    Tool(memory_archive_purge),
)
