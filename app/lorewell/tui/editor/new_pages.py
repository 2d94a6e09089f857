"""A page that is yet to be written: what the form said of it, and how it is added."""

from dataclasses import dataclass

from lorewell.memory.core.memory import Memory
from lorewell.memory.core.scopes import Scope
from lorewell.memory.pages import additions, folders
from lorewell.memory.pages.placement import ScopeChoice
from lorewell.memory.pages.updates import Receipt
from lorewell_indexer.wiki.paths import slug


@dataclass(frozen=True)
class NewPage:
    title: str = ""
    type: str = "note"
    scope: ScopeChoice = ""  # with no folder either, the project of the current folder
    project: str = ""
    persona: str = ""
    folder: str = ""  # within the scope; with no scope, a folder of the vault, "." being its top

    @classmethod
    def within(cls, scope: Scope, folder: str = "") -> "NewPage":
        kind: ScopeChoice = "persona" if scope.persona else "project" if scope.project else "global"
        if scope.is_team:
            return cls(scope="team", folder=folder)
        return cls(scope=kind, project=scope.project, persona=scope.persona, folder=folder)

    def add(self, memory: Memory, body: str) -> Receipt:
        if self.folder and not self.scope:
            return folders.add_unfiled(memory, self.folder, self.title, body, self.type)
        return additions.add(
            memory.acting(persona=self.persona) if self.persona else memory,
            self.title,
            body,
            fields={"type": self.type, "basis": "human"},
            scope=self.scope,
            project=self.project,
            at=self.folder and f"{self.folder}/{slug(self.title)}.md",
        )
