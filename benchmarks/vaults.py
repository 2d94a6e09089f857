"""Tries Lorewell on copies of real vaults: indexing, search, and moving every page and back."""

import os
import shutil
import sys
import tempfile
from pathlib import Path

from lorewell.memory.changes import undoing
from lorewell.memory.core import index_jobs
from lorewell.memory.core.caller import Caller
from lorewell.memory.core.index_jobs import search_mode
from lorewell.memory.core.memory import begin_request
from lorewell.memory.core.wiki import Wiki
from lorewell.memory.pages import page_moves
from lorewell.memory.search import queries
from lorewell_indexer.wiki.paths import stem
from support import tree
from support.links import assert_same_targets, link_targets


def found_share(memory, asked):
    """How often a page is among the first three hits for its query."""
    hits = ((path, queries.search(memory, text, limit=3).hits) for path, text in asked.items())
    return f"{sum(path in [hit.entry.path for hit in found] for path, found in hits)}/{len(asked)}"


def check(source, scratch):
    shutil.copytree(source, root := scratch / source.name)
    original = tree(root)
    caller = Caller(cwd=str(scratch), model_dir=os.environ.get("LOREWELL_MODEL_DIR", ""))
    memory = begin_request(Wiki(root, scratch / "home"), caller)
    memory.wiki.refresh()
    index_jobs.embed_all(memory)
    pages = queries.list_pages(memory, order="path")
    bodies = memory.lookup.bodies(page.path for page in pages)
    words = {path: body.split() for path, body in bodies.items() if len(body.split()) > 40}
    middles = {path: " ".join(text[len(text) // 2 :][:8]) for path, text in words.items()}
    print(
        f"{source.name}: {len(pages)} pages, {len(index_jobs.file_problems(memory))} with problems"
    )
    for searcher in (memory, memory.acting(keyword_only=True)):
        titles = found_share(searcher, {page.path: page.title for page in pages})
        mode = search_mode(searcher)[0]
        print(f"  {mode}: by title {titles}, by eight words {found_share(searcher, middles)}")
    assert tree(root) == original, "reading changed the vault"

    start, moves = link_targets(memory), {}
    for number, page in enumerate(pages):
        moves |= page_moves.move(
            memory, [page.path], f"moved/{number % 7}/{stem(page.path)} {number}.md"
        ).moves
    assert_same_targets(start, link_targets(memory), moves)
    for _ in pages:
        undoing.undo(memory)
    assert tree(root) == original, "undoing did not restore every byte"
    links = sum(bool(target) for targets in start.values() for target in targets)
    print(f"  every page moved: {links} links kept their targets; undo restored every byte")

    for page in pages:
        page_moves.move(memory, [page.path], moves[page.path])
        page_moves.move(memory, [moves[page.path]], page.path)
    assert_same_targets(start, link_targets(memory), {})
    respelled = [path for path, data in tree(root).items() if data != original[path]]
    print(f"  moved and moved back: same targets; {len(respelled)} pages differ", *respelled[:5])


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        for vault in sys.argv[1:]:
            check(Path(vault), Path(folder))
