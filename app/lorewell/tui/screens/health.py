"""How the index, the model and the hooks are doing."""

from textual.content import Content

from lorewell.memory.core.index_jobs import file_problems, search_mode, vector_progress
from lorewell.memory.core.memory import Memory
from lorewell.memory.settings import hook_log
from lorewell.memory.text.plurals import counted
from lorewell.tui import text
from lorewell.tui.text import BAD, BLANK, GOOD, MUTED, WARN, joined, plain
from lorewell.tui.widgets.reader import Document

_DAY = 86_400


def index_health(memory: Memory, watcher: str, indexing: tuple[int, int] | None) -> Document:
    mode, reason = search_mode(memory)
    vectors = vector_progress(memory)
    problems = file_problems(memory)

    def progress(done: int, total: int, noun: str) -> Content:
        style = GOOD if done == total else WARN
        return text.bar(done / total if total else 1, 12, style) + f" {done:,} of {total:,} {noun}"

    rows = [
        ("Wiki", plain(text.short_path(memory.wiki.root))),
        (
            "Keywords",
            progress(*indexing, "pages")
            if indexing
            else joined([plain("up to date", GOOD), plain(watcher, MUTED)]),
        ),
        ("Search", joined([plain(mode), plain(reason, MUTED)])),
        (
            "Vectors",
            progress(*vectors, "passages")
            if vectors
            else plain("loading the model" if mode == "hybrid" else "", MUTED),
        ),
        (
            "Problems",
            plain(f"{counted(len(problems), 'file')}; see Review", BAD) if problems else BLANK,
        ),
    ]
    return lambda width: text.labelled(rows, width)


def hook_health(memory: Memory) -> Document:
    now = memory.now()
    home = memory.wiki.home
    latest = {run.host: run for run in reversed(hook_log.last_runs(home))}
    failures = {e.host: e for e in reversed(hook_log.recent_errors(home)) if now - e.time < _DAY}
    rows = []
    for host in sorted({*latest, *failures}):
        failed = failures.get(host)
        run = latest.get(host)
        last = plain(f"{run.event} {text.ago(run.time, now)}" if run else "", MUTED)
        state = (
            plain(f"✗ {text.ago(failed.time, now)}: {failed.message}", BAD)
            if failed
            else plain("✓ no errors", GOOD)
        )
        rows.append((plain(host).plain, joined([state, last])))
    if not rows:
        return lambda width: text.block(
            "No hook has run yet. Connect agents in Settings.", width, MUTED
        )
    return lambda width: text.labelled(rows, width)
