"""The scopes that a caller may see and change. Every change passes `check_change`."""

from dataclasses import dataclass

from lorewell.memory.core.authorship import APPROVED, UNCONFIRMED
from lorewell.memory.core.caller import ALL_PERSONAS, Caller
from lorewell.memory.core.scopes import ARCHIVE, Scope, Scopes, is_scope_file
from lorewell_indexer.errors import Refused
from lorewell_indexer.storage.draft import Draft
from lorewell_indexer.wiki.fields import FALSE_WORDS
from lorewell_indexer.wiki.page import parse_page
from lorewell_indexer.wiki.paths import fold, slug

_STAMPED = ("updated", "agent", APPROVED, UNCONFIRMED)  # by an edit of the body


class OutsideLimits(Refused):
    """Refuses a project beyond a token's limits, in the same words whether or not it exists."""

    def __init__(self) -> None:
        super().__init__("That is outside the projects that this token may use. Name another.")


@dataclass(frozen=True)
class Limits:
    """The limits on a caller that no flag lifts: token's projects, persona and checkout."""

    caller: Caller
    mount: str  # of the team pages where the caller stands
    persona: str
    reads_shared: bool  # A persona's file can say `shared: false`.

    @classmethod
    def of(cls, caller: Caller, mount: str, persona: str, scopes: Scopes) -> "Limits":
        own = scopes.persona(persona) if persona else None
        reads_shared = own is None or (own.fields.word("shared") or "true") not in FALSE_WORDS
        return cls(caller, mount, persona, reads_shared)

    def allow(self, scope: Scope | None) -> bool:
        """Whether the pages of this scope may be seen or, with None, the unfiled ones."""
        if scope and scope.is_team and scope.folder != self.mount:
            return False
        if not allows(self.caller, scope.project if scope else ""):
            return False
        if self.caller.kind == "upkeep" or self.caller.persona == ALL_PERSONAS:
            return True
        if scope and scope.persona:
            return fold(scope.persona) == fold(self.persona)
        return self.reads_shared


def allows(caller: Caller, project: str) -> bool:
    """Whether a project, by its folder's name, is within the caller's limits."""
    return caller.projects is None or fold(project) in map(fold, caller.projects)


def resolved(scopes: Scopes, name: str) -> str:
    """The folder name of the project with this name, or of the one that it was merged into."""
    known = scopes.project(name)
    return known.project if known else name and slug(name)


def check_change(caller: Caller, draft: Draft) -> None:
    """Refuse a change that the caller may not make. Links to a moved page follow it anywhere."""
    if not caller.is_limited and (caller.admin or not caller.is_token):
        return
    for path, (before, after) in draft.changes().items():
        if before is None or after is None:
            if not allows(caller, _project_folder(path)):
                raise OutsideLimits
        elif is_scope_file(path) and not caller.admin and _header(before) != _header(after):
            raise Refused("That header decides whose notes go to the scope. Use an admin token.")


def _project_folder(path: str) -> str:
    top, *rest = fold(path).removeprefix(f"{ARCHIVE}/").split("/")
    return rest[0] if top == "projects" and len(rest) > 1 else ""


def _header(data: bytes) -> object:
    """A scope file's header for comparison, less the keys that an edit of the body stamps."""
    page = parse_page("", data)
    return page.problem, {key: value for key, value in page.fields.items() if key not in _STAMPED}
