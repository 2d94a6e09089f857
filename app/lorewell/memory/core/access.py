"""What a server's token may see and change. Every change passes `check_change`."""

from lorewell.memory.core.authorship import APPROVED, UNCONFIRMED
from lorewell.memory.core.caller import Caller
from lorewell.memory.core.scopes import ARCHIVE, Scopes, is_scope_file
from lorewell_indexer.errors import Refused
from lorewell_indexer.wiki.draft import Draft
from lorewell_indexer.wiki.page import parse_page
from lorewell_indexer.wiki.paths import fold, slug

_STAMPED = ("updated", "agent", APPROVED, UNCONFIRMED)  # by an edit of the body


class OutsideLimits(Refused):
    """It reads the same whether or not the project exists, so it tells of no hidden one."""

    def __init__(self) -> None:
        super().__init__("That is outside the projects that this token may use. Name another.")


def allows(caller: Caller, project: str) -> bool:
    """Whether a project, by its folder's name, is within the caller's limits."""
    return caller.projects is None or fold(project) in map(fold, caller.projects)


def resolved(scopes: Scopes, name: str) -> str:
    """The folder's name of the project that a name leads to. A merged one leads to its heir."""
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
    """What a scope file's header says."""
    page = parse_page("", data)
    return page.problem, {key: value for key, value in page.fields.items() if key not in _STAMPED}
