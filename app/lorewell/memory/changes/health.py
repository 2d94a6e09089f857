"""What is wrong with history or holds it up, and how each can be mended."""

import contextlib
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

from lorewell.memory.changes import erasure, missing
from lorewell.memory.changes.history import record_outside_edits
from lorewell.memory.core.memory import Memory
from lorewell.memory.core.missing_pages import ADVICE, HELD_SYNC, Held
from lorewell.memory.core.wiki import Wiki
from lorewell.memory.settings.logs import log_file
from lorewell.memory.text.plurals import counted, listed
from lorewell_indexer.locks import Busy
from lorewell_indexer.wiki.fields import FALSE_WORDS
from lorewell_indexer.wiki.paths import is_ignored
from lorewell_indexer.wiki_history import repairs
from lorewell_indexer.wiki_history.git import OLDEST_GIT, GitError

_FIX = "Run `lorewell doctor --fix`."


@dataclass(frozen=True)
class HistoryProblem:
    message: str
    advice: str
    repair: Callable[[], str] | None = None  # safe without asking; it says what it did
    blocks: bool = True  # whether history or sync has stopped for it


def problems(memory: Memory) -> list[HistoryProblem]:
    wiki = memory.wiki
    if (version := wiki.git.version()) < OLDEST_GIT:
        found_git, needed = (".".join(map(str, each)) for each in (version, OLDEST_GIT))
        message = f"git {found_git} is too old for history and sync to be relied on."
        return [HistoryProblem(message, f"Install git {needed} or newer.")]
    if cause := repairs.damage(wiki.git):
        message = f"History is damaged: {cause}. The pages themselves are not affected."
        return [HistoryProblem(message, _FIX, partial(_repair, wiki))]
    if held := missing.hold(wiki, wait=10):
        return [HistoryProblem(held.cause, ADVICE)]
    found = [_interrupted_erasure(memory), _waiting(wiki), _held_sync(wiki), pushed_problem(wiki)]
    return [problem for problem in found if problem]


def held(wiki: Wiki) -> str:
    """What waits for a person and how to go on, if anything does. Quick enough for `status`."""
    with contextlib.suppress(Busy, OSError), wiki.store.lock(wait=0.5):
        try:
            wiki.check_folder()
            if wiki.git.has_remote():
                wiki.history.checkout.check_syncable()
        except (Held, GitError) as error:
            return str(error)
    if plan := erasure.unfinished(wiki):
        return f"Erasing {plan.path} was interrupted. {_FIX}"
    return str(wiki.state.get(HELD_SYNC, ""))


def pushed_problem(wiki: Wiki) -> HistoryProblem | None:
    """Names the files that are kept to this machine now, and reached the remote before that."""
    if not wiki.git.has_remote():
        return None
    tips = wiki.git.run("for-each-ref", "--format=%(objectname)", "refs/remotes/origin/").split()
    pushed = {path for tip in tips for path in wiki.git.tree(tip.decode())}
    git_rules = wiki.git_rules()
    opted_out = wiki.lookup.having(["sync"], *FALSE_WORDS)
    visible = (path for path in pushed if not any(map(is_ignored, path.split("/"))))
    if not (paths := [path for path in visible if path in opted_out or git_rules.ignores(path)]):
        return None
    return HistoryProblem(
        f"The remote already has {listed(paths)}, which no longer syncs from here.",
        "To take one off the remote and other machines, copy it aside and `lorewell erase` it.",
        blocks=False,
    )


def _repair(wiki: Wiki) -> str:
    git = wiki.git
    with wiki.store.lock():
        has_remote = git.has_remote()
        is_saved = repairs.repair(git, may_rewrite=not has_remote)
        if not is_saved:  # Or sync would take the commit's absence for an erasure.
            git.run("config", "--local", "--unset", "lorewell.synced", ok=(0, 5))
        wiki.history.checkout.update_index("read-tree", *(["HEAD"] if git.head() else ["--empty"]))
    record_outside_edits(wiki)
    if is_saved:
        return "History was repaired, with nothing lost."
    then = " The next sync brings back those that were pushed." if has_remote else ""
    return f"History was repaired. No page changed, but some earlier versions are lost.{then}"


def _interrupted_erasure(memory: Memory) -> HistoryProblem | None:
    if (plan := erasure.unfinished(memory.wiki)) is None:
        return None

    def finish() -> str:
        erasure.finish(memory)
        return f"Erased {plan.path}."

    return HistoryProblem(f"Erasing {plan.path} was interrupted.", _FIX, finish)


def _waiting(wiki: Wiki) -> HistoryProblem | None:
    """The problem, if history waits for the owner's own work with git, or git fails."""
    with wiki.store.lock(10):
        try:
            if wiki.git.exists():
                wiki.git.branch()
                wiki.history.checkout.check_syncable()
        except GitError as error:
            message, _, advice = str(error).partition(". ")
            return HistoryProblem(f"{message}.", advice, blocks=False)
        if not wiki.store.record():
            lacking = counted(len(wiki.store.queued()), "saved change")
            message = f"History lacks {lacking}, which git refuses."
            return HistoryProblem(message, f"The cause is in {log_file(wiki.home)}.")
        if wiki.history.checkout.index_lock_age() is not None:
            message = "A git command has had the wiki's index locked for over an hour."
            advice = f"If none is running, delete {wiki.git.directory / 'index.lock'}."
            return HistoryProblem(message, advice, blocks=False)
    return None


def _held_sync(wiki: Wiki) -> HistoryProblem | None:
    message, _, advice = str(wiki.state.get(HELD_SYNC, "")).rpartition(". ")
    return HistoryProblem(f"{message}.", advice) if message else None


def count_leftovers(memory: Memory) -> int:
    """Count the temporary files that interrupted saves have left."""
    store = memory.wiki.store
    if not store.leftovers():
        return 0
    with store.lock(10):  # They may be those of a save that is under way.
        return len(store.leftovers())


def remove_leftovers(memory: Memory) -> str:
    with memory.wiki.store.lock(10):
        for file in memory.wiki.store.leftovers():
            file.unlink()
    return "Removed."
