"""Collects what transcripts show of folders that are gone, and then says where each belongs."""

import os
import re
from collections import Counter
from collections.abc import Callable

from lorewell.hosts.transcripts.conversation import Conversation
from lorewell.importers.records import GLOBAL, Grouping, Home
from lorewell.memory.admin import lost_folders
from lorewell.memory.admin.lost_folders import Group
from lorewell.memory.core.memory import Memory
from lorewell.memory.core.remotes import names_of
from lorewell.memory.sessions import shell_commands
from lorewell.memory.sessions.capture import ToolUse
from lorewell.memory.sessions.markup import relative
from lorewell.memory.sessions.scratch_folders import is_throwaway

# Where `git push`, `git fetch`, `git remote -v` and `gh pr create` name the remote.
_REMOTE = re.compile(
    r"^(?:To|From|origin)\s+(\S+[:/]\S+/\S+)|^(https://\S+?)/(?:pull|-/merge_requests)/\d+$", re.M
)
_TELLING = re.compile(r"\bgit (?:commit|push|pull|fetch|remote)\b|\b(?:gh pr|glab mr) create\b")


class Whereabouts:
    def __init__(self, memory: Memory) -> None:
        self._memory = memory
        self._present: set[str] = set()
        self._lost: dict[str, Group] = {}  # by the top of each folder
        self._sessions = Counter[str]()
        self._homes: dict[str, Home] = {}

    def is_lost(self, session: Conversation) -> bool:
        """Whether a session's folder is gone.

        If so, note its files, commits and remotes as clues.
        """
        if session.project or session.is_subagent or not os.path.isabs(session.folder):
            return False
        if os.path.isdir(session.folder):
            self._present.add(session.folder)
            return False
        top = lost_folders.top_of(session.folder)
        group = self._lost.get(top) or self._lost.setdefault(top, lost_folders.lost(top))
        self._sessions[top] += bool(session.steps)
        uses = [step.what for step in session.steps if isinstance(step.what, ToolUse)]
        files = (relative(p, top) for use in uses for p in (*use.read, *use.edited, *use.wrote))
        group.note(str(session.fields.get("branch") or ""), files)
        group.commits |= session.commits
        urls = [str(session.fields.get("remote") or "")]
        telling = (use for use in uses if use.output and _TELLING.search(use.command))
        for use in (use for use in telling if _runs_in(use, top)):
            group.commits |= {commit for commit, _ in shell_commands.reported_commits(use.output)}
            urls += ("".join(found) for found in _REMOTE.findall(use.output))
        group.remotes.update(name for url in urls for name in names_of(url)[:1])
        return True

    def settle(self, review: Callable[[list[Grouping]], list[Grouping]]) -> list[Grouping]:
        """Group the folders. `review` may file some of them under other projects."""
        groups = [group for top, group in self._lost.items() if self._sessions[top]]
        guessed = []
        for group in lost_folders.grouped(self._memory, groups, self._present) if groups else ():
            if self._is_throwaway(group):
                self._homes |= dict.fromkeys(group.folders, GLOBAL)
                continue
            name = "" if group.checkout and not group.project else group.label
            self._homes |= dict.fromkeys(group.folders, Home(name, group.remote, group.checkout))
            evidence = sorted(group.reasons) or ["the folder's name"]
            folders = {folder: self._sessions[folder] for folder in sorted(group.folders)}
            guessed.append(Grouping(group.label, folders, evidence))
        labels = {folder: grouping.project for grouping in guessed for folder in grouping.folders}
        reviewed = review(guessed) if guessed else []
        for grouping in reviewed:
            changed = (folder for folder in grouping.folders if labels[folder] != grouping.project)
            self._homes |= dict.fromkeys(changed, Home(grouping.project))
        return reviewed

    def home_of(self, session: Conversation) -> Home:
        return self._homes.get(lost_folders.top_of(session.folder), GLOBAL)

    def _is_throwaway(self, group: Group) -> bool:
        is_placed = group.project or group.checkout or group.remote or group.name
        places = (self._memory.acting(cwd=folder) for folder in group.folders)
        return not is_placed and all(map(is_throwaway, places))


def _runs_in(use: ToolUse, top: str) -> bool:
    """Whether a command ran wholly in this folder. Output from elsewhere says nothing of it."""
    folders = (os.path.join(top, folder) for folder, _ in shell_commands.step_folders(use.command))
    return all(f"{os.path.normpath(folder)}/".startswith(f"{top}/") for folder in folders)
