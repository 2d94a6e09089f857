"""The default tools."""

from lorewell.mcp.tool import Tool
from lorewell.memory import editing, finding, reading, usage, writing
from lorewell.memory.core import Memory
from lorewell.memory.filing import ScopeChoice
from lorewell.memory.presenting import entry_text, wrapped
from lorewell.memory.reach import Reach, described
from lorewell_indexer.wiki.fields import Value


def memory_search(memory: Memory, query: str, all: bool = False, limit: int = 8) -> str:
    """Search this project's, global and unfiled pages. `all` adds other projects."""
    reach = Reach(all=all)
    results = finding.search(memory, query, reach, limit)
    note = f"{len(results.hits)} hits in {described(memory, reach)} ({results.mode} search)."
    texts = [entry_text(hit.entry, hit.body, hit.passage) for hit in results.hits]
    return f"{note}\n{wrapped((2 * chr(10)).join(texts))}" if texts else note


def memory_read(memory: Memory, ref: str) -> str:
    """Read one page by its path, id or title."""
    page = reading.show(memory, ref).page
    usage.record_use(memory, [page])
    return f"Revision {page.revision}\n{wrapped(entry_text(page, page.body, whole=len(page.body)))}"


def memory_write(
    memory: Memory,
    title: str = "",
    body: str | None = None,
    type: str | None = None,
    scope: ScopeChoice = "",
    tags: list[str] | None = None,
    ref: str = "",
    revision: str = "",
    reason: str = "",
) -> str:
    """Save something worth knowing in later sessions. With `ref` and `revision`, change a page."""
    given: dict[str, Value | None] = {"type": type, "tags": tags}
    fields = {key: value for key, value in given.items() if value is not None}
    if ref:
        fields |= {"title": title} if title else {}
        saved = editing.edit(
            memory, ref, fields=fields, body=body, revision=revision, reason=reason
        )
    else:
        saved = writing.add(memory, title, body or "", fields=fields, scope=scope, reason=reason)
    return f"Saved {saved.title} at {saved.path}, revision {saved.revision}."


TOOLS = (
    Tool(memory_search, read_only=True),
    Tool(memory_read, read_only=True),
    Tool(memory_write),
)
