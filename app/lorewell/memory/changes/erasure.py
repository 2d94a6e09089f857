"""Removes every trace of a page that this machine holds. It cannot be undone."""

import contextlib
import json
import re
import shutil
from dataclasses import dataclass

from lorewell.memory.changes.history import record_outside_edits
from lorewell.memory.core.memory import Memory
from lorewell.memory.core.scopes import holds_prompts, is_scope_file
from lorewell.memory.core.wiki import Wiki
from lorewell.memory.search import refs
from lorewell_indexer.errors import Invalid, LorewellError, NotFound
from lorewell_indexer.sync.lookup import Filter
from lorewell_indexer.wiki.erasing import erase_paths
from lorewell_indexer.wiki.page import parse_page, read_bytes

OUT_OF_REACH = (
    "git remotes and other machines that have synced",
    "backups, and a repository of your own around the wiki",
    "agents' own transcripts",
    "other pages that repeat the text",
)
_MIN_TRACE_CHARS = 12
_KEY_LIKE = re.compile(r"[\w+/=.-]{8,200}")


@dataclass(frozen=True)
class Erased:
    paths: list[str]  # every name that the page has had
    repeated_in: list[str]  # other pages that hold some of its text


def erasable(memory: Memory, ref: str) -> str:
    """The path that `erase` would take. A page that was deleted is named by its old path."""
    try:
        path = refs.resolve(memory, ref)
    except NotFound:
        path = refs.inside(memory, ref)
        if not memory.can_see(path) or not memory.wiki.history.log(path, 1):
            raise
    if is_scope_file(path):
        raise Invalid(f"{path} makes its folder a scope. Move its text to a page and erase that.")
    return path


def erase(memory: Memory, ref: str) -> Erased:
    wiki, path = memory.wiki, erasable(memory, ref)
    with memory.change("Erase", recorded=False) as draft:
        record_outside_edits(wiki)
        if wiki.store.queued():
            raise LorewellError("Nothing was erased, as git is failing. Run `lorewell doctor`.")
        paths, versions = _past(wiki, path)
        traces = _traces(path, versions)
        draft.put(path, None)
        repeated = []
        for other, body in wiki.lookup.bodies(wiki.lookup.revisions(Filter())).items():
            if other == path or not any(trace in body for trace in traces):
                continue
            if holds_prompts(other):
                draft.write(other, _without(draft.text(other), traces))
            else:
                repeated.append(other)
        erase_paths(wiki.git, paths)
    wiki.state.purge({*traces, *paths})
    for file in wiki.history.attic.folder.glob("*"):
        text = file.read_text(errors="replace")
        if any(trace in text for trace in (*traces, *(json.dumps(path) for path in paths))):
            file.unlink()
    # Neither index overwrites what it deletes.
    shutil.rmtree(wiki.index.home / "briefings", ignore_errors=True)
    wiki.index.rebuild()
    if encoder := memory.encoder():
        meaning = wiki.index.meaning(encoder)
        meaning.store.compact(meaning.layout().keys, always=True)
    else:
        wiki.index.drop_vectors()
    return Erased(sorted(paths), repeated)


def _past(wiki: Wiki, path: str) -> tuple[set[str], list[bytes]]:
    """The page's former paths, and every version of its content."""
    paths, names, current = {path}, [], path
    for commit in wiki.history.log(path, limit=1_000_000):
        names.append(f"{commit.sha}:{current}")
        current = next((old for old, new in commit.note.moves.items() if new == current), current)
        paths.add(current)
    versions = [data for data in wiki.git.objects(names) if data] if names else []
    with contextlib.suppress(FileNotFoundError):
        versions.append(read_bytes(wiki.root / path))
    # A former path may hold another page by now.
    return {p for p in paths if p == path or not (wiki.root / p).exists()}, versions


def _traces(path: str, versions: list[bytes]) -> set[str]:
    """Pieces of text that would give the page away: its lines, and words that look like keys."""
    traces: set[str] = set()
    for page in (parse_page(path, data) for data in versions):
        lines = map(str.strip, [page.title, *page.body.splitlines()])
        traces |= {
            line for line in lines if len(line) >= _MIN_TRACE_CHARS and re.search(r"\w", line)
        }
        words = (word.strip(".") for word in _KEY_LIKE.findall(page.body))
        traces |= {w for w in words if re.search(r"\d", w) and re.search(r"[A-Za-z]", w)}
    return traces


def _without(text: str, traces: set[str]) -> str:
    for trace in sorted(traces, key=len, reverse=True):
        text = text.replace(trace, "(erased)")
    return text
