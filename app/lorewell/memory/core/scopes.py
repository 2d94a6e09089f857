"""Works out the scopes from the wiki's folders, and which scope each page is in."""

import re
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

from lorewell_indexer.errors import Invalid
from lorewell_indexer.index.lookup import Lookup
from lorewell_indexer.wiki.fields import Fields
from lorewell_indexer.wiki.mounts import mount_of
from lorewell_indexer.wiki.paths import fold, parent, slug

FORMAT = 1
IMPORTS = "_imports"  # holds the list of what each import brought
ARCHIVE = "_archive"
GLOBAL_FILE = "_global.md"
PROJECT_FILE = "_project.md"
PERSONA_FILE = "_persona.md"
HANDOFFS = "_handoffs"
MESSAGES = "_messages"
PROPOSALS = "_proposals"
PROMPTS = "_prompts"
_SPECIAL_FOLDERS = frozenset((HANDOFFS, MESSAGES, PROPOSALS, PROMPTS))
_SCOPE_FILE = re.compile(
    r"(?:global/_global|projects/([^/]+)/_project|personas/([^/]+)/_persona)\.md", re.IGNORECASE
)
_SCOPE_FOLDER = r"(?:global|projects/[^/]+|personas/[^/]+(?:/projects/[^/]+)?)"
_PRIVATE = re.compile(rf"(?:{ARCHIVE}/)?{_SCOPE_FOLDER}/(?:sessions/|{HANDOFFS}/auto-)", re.I)


def holds_prompts(path: str) -> bool:
    """Whether the path is where session pages or automatic handoffs are put."""
    return bool(_PRIVATE.match(path))


def scope_file_of(path: str) -> str:
    """The file that makes a scope of the folder under `global/`, `projects/` or `personas/`."""
    top, name, *_ = path.split("/")
    if top.lower() == "global":
        return f"{top}/{GLOBAL_FILE}"
    return f"{top}/{name}/{PROJECT_FILE if top.lower() == 'projects' else PERSONA_FILE}"


def is_bookkeeping(path: str) -> bool:
    """Whether it is a handoff, a message or a proposal, which come and go by themselves."""
    return not {HANDOFFS, MESSAGES, PROPOSALS}.isdisjoint(path.split("/"))


def is_scope_file(path: str) -> bool:
    return bool(_SCOPE_FILE.fullmatch(path))


@dataclass(frozen=True)
class Scope:
    """A folder of pages: global, a project's, a persona's or a team's.

    Global has neither name, nor has a team's. A persona's notes on a project have both."""

    folder: str
    project: str = ""
    persona: str = ""
    file: str = field(default="", compare=False)  # empty for a persona's project
    fields: Fields = field(default_factory=Fields, compare=False)

    @property
    def is_team(self) -> bool:
        return bool(mount_of(self.folder))

    @property
    def label(self) -> str:
        if self.is_team:
            return "team"
        persona = f"persona {self.persona}" if self.persona else ""
        return ", ".join(filter(None, (persona, self.project))) or "global"

    @property
    def workspace(self) -> str:
        return self.fields.text("workspace")

    @property
    def ties(self) -> set[str]:
        """The project's remotes and folders, which tell it from a later one of the same name."""
        return {*self.fields.each("remotes"), *self.fields.each("folders")}

    @property
    def work_folders(self) -> list[Path]:
        """Where a project's code is, on the machines that have named a place."""
        named = self.fields.each("folders")
        return [Path(folder).expanduser() for folder in named if folder.startswith(("~/", "/"))]


@dataclass(frozen=True)
class Place:
    scope: Scope | None = None  # None when unfiled. In the archive, the scope it came from
    archived: bool = False
    special: str = ""  # the folder's name, for a handoff, message, proposal or prompt

    @property
    def is_team(self) -> bool:
        return self.scope is not None and self.scope.is_team

    @property
    def is_filed(self) -> bool:
        """Whether it is a live page in a scope: one whose header Lorewell acts on."""
        return self.scope is not None and not self.archived and not self.special


class Scopes:
    """The scopes at one moment."""

    def __init__(self, lookup: Lookup) -> None:
        self._lookup = lookup
        self._places: dict[str, Place] = {}
        self.by_folder: dict[str, Scope] = {}
        for entry in lookup.entries(lookup.having(["name"], "_global", "_project", "_persona")):
            if found := _SCOPE_FILE.fullmatch(entry.path):
                folder = parent(entry.path)
                project, persona = found.groups("")
                self.by_folder[folder] = Scope(folder, project, persona, entry.path, entry.fields)
        everything = self.by_folder.values()
        self.projects = [scope for scope in everything if scope.project]
        self.personas = [scope for scope in everything if scope.persona]
        self.shared = next((s for s in everything if not s.project and not s.persona), None)
        self.newer = [s.file for s in everything if s.fields.number("format", FORMAT) > FORMAT]

    def project(self, name: str) -> Scope | None:
        """Find a project by its name, `workspace/name`, or a name that it once had."""
        if folder := self.qualifiers.get(fold(name)):
            return self.by_folder[folder]
        is_plain = "/" not in name and any(map(str.isalnum, name))
        return next((p for p in self.projects if is_plain and p.project == slug(name)), None)

    def persona(self, name: str) -> Scope | None:
        return next((p for p in self.personas if fold(p.persona) in (fold(name), slug(name))), None)

    @cached_property
    def qualifiers(self) -> dict[str, str]:
        """The folder that each name in `[[name:path]]` stands for."""
        return qualifiers_of(self.projects)

    @cached_property
    def owners(self) -> dict[Path, Scope]:
        """The project of each work folder."""
        return {folder: project for project in self.projects for folder in project.work_folders}

    @cached_property
    def folders(self) -> dict[str, Place]:
        """Every folder that holds a page."""
        return {folder: self.folder_place(folder) for folder in self._lookup.folders()}

    def place(self, path: str) -> Place:
        return self.folder_place(parent(path))

    def folder_place(self, folder: str) -> Place:
        if folder not in self._places and (mount := mount_of(folder)):
            self._places[folder] = Place(Scope(mount))  # No name is special in a checkout.
        elif folder not in self._places:
            parts = folder.split("/")
            archived = parts[0] == ARCHIVE
            special = next((part for part in parts if part in _SPECIAL_FOLDERS), "")
            self._places[folder] = Place(self._scope(parts[archived:], archived), archived, special)
        return self._places[folder]

    def _scope(self, parts: list[str], archived: bool) -> Scope | None:
        scope = self.by_folder.get("/".join(parts[:2])) or self.by_folder.get("".join(parts[:1]))
        if scope is None and archived and len(parts) > 1 and parts[0] == "personas":
            scope = Scope("/".join(parts[:2]), persona=parts[1])  # Still private once it is gone.
        if scope and scope.persona and len(parts) > 3 and parts[2].lower() == "projects":
            return Scope("/".join(parts[:4]), parts[3], scope.persona)
        return scope


def qualifiers_of(projects: list[Scope]) -> dict[str, str]:
    names = {fold(alias): p.folder for p in projects for alias in p.fields.aliases}
    names |= {fold(f"{p.workspace}/{p.project}"): p.folder for p in projects if p.workspace}
    return names | {fold(p.project): p.folder for p in projects}


def scope_name(name: str) -> str:
    """A project's or a persona's folder name."""
    if re.search(r"[/\\]|^\s*\.", name) or not any(map(str.isalnum, name)):
        raise Invalid(f"{name!r} cannot be a name. Use letters, digits and hyphens.")
    return slug(name)
