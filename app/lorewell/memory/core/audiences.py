"""Who may see which page, within the scopes that they reach. Every way out asks this module.

| Page                                          | Owner | Their agents | A token            |
| Unfiled and git-ignored; excluded in Obsidian | yes   | no           | no                 |
| A sync tool's conflict copy                   | yes   | no           | no                 |
| Local: ignored, `sync: false`, or private     | yes   | yes          | if it wrote it     |
| A session, or a fix that was learned from one | yes   | yes          | its own; an admin  |
| What a person typed, as a learned page        | yes   | the owner's  | its own; an admin  |

A private section is for the owner alone.
`git_rules` answers for git, and an LLM gets only what has its consent.
"""

import contextlib
import json
import os
import re
from collections.abc import Callable, Iterable
from functools import cached_property
from pathlib import Path

from lorewell.memory.core.caller import Caller
from lorewell.memory.core.git_rules import GitRules
from lorewell.memory.core.scopes import holds_prompts, is_scope_file
from lorewell.memory.core.wiki import Wiki
from lorewell_indexer.index.lookup import Filter
from lorewell_indexer.wiki.conflict_copies import original_of
from lorewell_indexer.wiki.fields import FALSE_WORDS, TRUE_WORDS
from lorewell_indexer.wiki.mounts import is_mounted
from lorewell_indexer.wiki.page import Entry
from lorewell_indexer.wiki.private import PRIVATE

SPOKEN = ("instruction", "request")  # the kinds of learned page that hold a person's words
_OBSIDIAN = ".obsidian/app.json"


def speaker_of(session: str) -> str:
    """The name of the token whose session it is, or "" for the wiki's owner."""
    return session.partition("@")[2]


def is_quotation(entry: Entry) -> bool:
    """Whether it is a learned page of a person's words, which nobody has confirmed yet."""
    fields = entry.fields
    return fields.word("learned") in SPOKEN and fields.flag("provisional") and entry.type == "rule"


class Audience:
    """Which pages one caller may see. It caches the rules that it reads, so it is per request."""

    def __init__(self, wiki: Wiki, caller: Caller) -> None:
        self._wiki = wiki
        self._caller = caller
        self.is_owner = caller.kind == "upkeep" or (caller.kind == "person" and not caller.admin)
        self._is_token = not (self.is_owner or caller.is_local)

    def sees(self, path: str) -> bool:
        if self.is_owner or is_mounted(path):
            return True
        entry = self._wiki.lookup.entry(path)
        return self.sees_page(entry) if entry else not self._is_ruled_out(path)

    def sees_page(self, entry: Entry) -> bool:
        if self.is_owner or is_mounted(entry.path):
            return True
        return not (self._is_ruled_out(entry.path) or self._is_anothers(entry))

    def hidden(self, unfiled: bool = True) -> frozenset[str]:
        """The paths that the caller may not see. `unfiled=False` skips checking unfiled pages."""
        if self.is_owner:
            return frozenset()
        who = (self._is_token, self._is_token and (self._caller.name, self._caller.admin))
        derived = self._wiki.derived
        anothers = derived(("another's", who), self._anothers, of_notes=not self._is_token)
        if not (unfiled or self._is_token):
            return anothers | self.conflict_copies.keys()
        rules = ("ruled out", self._is_token, self._rules_signature)
        ruled_out = derived.followed(rules, self._all_ruled_out, self._ruled_out_since)
        return anothers | ruled_out

    def left_out_of_search(self) -> frozenset[str]:
        """The pages that the owner has excluded in Obsidian, which their own searches skip too."""
        if not self._exclusions:
            return frozenset()
        key = ("excluded", tuple(self._exclusions))
        return self._wiki.derived(key, lambda: self._pages(self._is_excluded), of_notes=True)

    def sees_session(self, session: str, project: str) -> bool:
        if not self._is_token or self._caller.admin or speaker_of(session) == self._caller.name:
            return True
        scope = self._wiki.scopes.project(project)
        return scope is not None and scope.fields.word("sessions") == "shared"

    def is_speaker(self, session: str) -> bool:
        return speaker_of(session) == ("" if self._caller.is_local else self._caller.name)

    @property
    def conflict_copies(self) -> dict[str, str]:
        """Each sync tool's conflict copy, with the page that it is a copy of."""

        def work_out() -> dict[str, str]:
            named = self._wiki.lookup.paths_holding("conflict")
            return {path: own for path in named if (own := original_of(path))}

        return self._wiki.derived("conflict copies", work_out, of_notes=True)

    def _is_ruled_out(self, path: str) -> bool:
        """Whether the path alone hides a page: a conflict copy, or an excluded or ignored one."""
        if original_of(path) or self._is_excluded(path):
            return True
        place = self._wiki.scopes.place(path)
        # Sessions go by their author, and handoffs, messages and proposals by rules of their own.
        is_note = self._is_token and not (place.special or holds_prompts(path))
        return (place.scope is None or is_note) and self._git_rules.ignores(path)

    def _all_ruled_out(self) -> frozenset[str]:
        return self._pages(self._is_ruled_out)

    def _ruled_out_since(self, known: frozenset[str], changed: set[str]) -> frozenset[str]:
        """Ask only about the changed paths, unless a scope may have come or gone."""
        if any(map(is_scope_file, changed)):
            return self._all_ruled_out()
        return (known - changed).union(filter(self._is_ruled_out, changed))

    def _is_anothers(self, entry: Entry) -> bool:
        """Whether the header hides a page: another's quotation or session, or a local page."""
        fields = entry.fields
        place = self._wiki.scopes.place(entry.path)
        if is_quotation(entry):
            return not (self._caller.admin or self.is_speaker(fields.text("session")))
        if not self._is_token or place.special:
            return False
        is_session = entry.type == "session" and (holds_prompts(entry.path) or "captured" in fields)
        if is_session or fields.flag("provisional"):
            project = place.scope.project if place.scope else ""
            return not self.sees_session(fields.text("session"), project)
        is_local = bool(fields.word("sync")) and fields.word("sync") in FALSE_WORDS
        return is_local and (fields.text("agent") != self._caller.name or PRIVATE in fields)

    def _anothers(self) -> frozenset[str]:
        lookup = self._wiki.lookup
        paths = lookup.having(["provisional"], *TRUE_WORDS)
        if self._is_token:
            paths += lookup.having(["type"], "session") + lookup.having(["sync"], *FALSE_WORDS)
        return frozenset(e.path for e in lookup.entries(set(paths)) if self._is_anothers(e))

    def _pages(self, is_wanted: Callable[[str], bool]) -> frozenset[str]:
        paths: Iterable[str] = self._wiki.lookup.revisions(Filter())
        return frozenset(path for path in paths if is_wanted(path))

    def _is_excluded(self, path: str) -> bool:
        return any(pattern.search(path) for pattern in self._exclusions)

    @cached_property
    def _git_rules(self) -> GitRules:
        return self._wiki.git_rules()

    @cached_property
    def _exclusions(self) -> list[re.Pattern[str]]:
        return _obsidian_exclusions(self._wiki.root / _OBSIDIAN)

    @property
    def _rules_signature(self) -> object:
        """A cache key that changes whenever an ignore rule may have."""
        folders = self._wiki.derived("all folders", self._all_folders, of_notes=True)
        files = [f"{self._wiki.root}/{folder}.gitignore" for folder in folders]
        files.append(f"{self._wiki.root}/.git/info/exclude")
        stamps = tuple(os.stat(file).st_mtime_ns for file in files if os.path.isfile(file))
        return stamps, tuple(self._exclusions), tuple(self._wiki.config.ignore)

    def _all_folders(self) -> list[str]:
        folders = (Path(folder) for folder in self._wiki.lookup.folders() if not is_mounted(folder))
        above = {each for folder in folders for each in (folder, *folder.parents)} | {Path()}
        return sorted(f"{folder}/".removeprefix("./") for folder in above)


def _obsidian_exclusions(file: Path) -> list[re.Pattern[str]]:
    """Read Obsidian's "Excluded files": path prefixes, or regular expressions between slashes."""
    try:
        filters = json.loads(file.read_text("utf-8-sig"))["userIgnoreFilters"] or []
    except (OSError, ValueError, LookupError, TypeError):
        return []
    patterns = []
    for text in (text for text in filters if isinstance(text, str) and text.strip("/")):
        is_expression = text.startswith("/") and text.endswith("/")
        with contextlib.suppress(re.error):
            pattern = text[1:-1] if is_expression else f"^{re.escape(text)}"
            patterns.append(re.compile(pattern, re.IGNORECASE))
    return patterns
