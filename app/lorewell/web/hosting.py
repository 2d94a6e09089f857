"""The wiki that a server hosts, and the view of it that each request gets."""

import contextlib
from dataclasses import replace
from urllib.parse import unquote

import anyio
from starlette.requests import Request

from lorewell.background.threads import Runtime
from lorewell.memory.admin import tokens
from lorewell.memory.admin.tokens import Token
from lorewell.memory.core import project_match
from lorewell.memory.core.access import OutsideLimits
from lorewell.memory.core.caller import Caller
from lorewell.memory.core.memory import Memory, begin_request
from lorewell.memory.core.remotes import normalise_remote
from lorewell.memory.core.scopes import Place, Scope, scope_name
from lorewell.memory.core.wiki import Wiki
from lorewell.memory.pages.updates import set_header
from lorewell.web.settings import Settings
from lorewell.web.sign_ins import SignIns
from lorewell_indexer.errors import LorewellError

_RESCAN_SECONDS = 0.002
_MAX_HEADER_CHARS = 500
_WRITERS = 6  # More only compete for the interpreter.


class Hosted:
    """`owner` is whoever started the server."""

    def __init__(self, wiki: Wiki, owner: Caller, settings: Settings) -> None:
        self.wiki = wiki
        self.owner = owner
        self.settings = settings
        self.sign_ins = SignIns(wiki)
        self.runtime = Runtime(wiki)
        # Those that wait at the wiki's lock share a commit. The rest wait here, holding up no read.
        self.writing = anyio.CapacityLimiter(_WRITERS)

    def memory_for(self, request: Request, project: str = "") -> Memory:
        """It blocks, so call it on a worker thread."""
        token: Token = request.state.token
        self.wiki.refresh_if_quick(_RESCAN_SECONDS)
        caller = tokens.followed(self.wiki, token).caller(self.owner)
        if key := _header(request, "idempotency-key"):
            caller = replace(caller, request_key=f"{token.name}/{key}")
        memory = begin_request(self.wiki, caller)
        if named := project or request.query_params.get("project", ""):
            return memory.acting(project=_permitted(memory, named))
        return memory.acting(project=_project_of_folder(memory, request))


def _permitted(memory: Memory, name: str) -> str:
    if not memory.may_see_project(name):
        raise OutsideLimits
    known = memory.scopes.project(name)
    return known.project if known else scope_name(name)


def _project_of_folder(memory: Memory, request: Request) -> str:
    """Find the project from what a client says of its folder."""
    remote = normalise_remote(_header(request, "lorewell-remote"))
    name, untied = project_match.project_for_client(
        memory.scopes,
        remote,
        _header(request, "lorewell-project"),
        lambda project: memory.may_see(Place(project)),
    )
    only_reads = request.method in ("GET", "HEAD") or getattr(request.state, "only_reads", False)
    if untied and not only_reads and not memory.caller.is_limited:
        _tie(memory, untied, remote)
    return name


def _tie(memory: Memory, project: Scope, remote: str) -> None:
    """So that the next repository of this name gets a project of its own."""
    tying = memory.acting(request_key="", admin=True).change(
        f"Tie {project.project} to {remote}", reviewed=False
    )
    with contextlib.suppress(LorewellError), tying as draft:
        set_header(draft, project.file, {"remotes": [remote]})


def _header(request: Request, name: str) -> str:
    return " ".join(unquote(request.headers.get(name, "")).split())[:_MAX_HEADER_CHARS]
