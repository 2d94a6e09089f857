"""The review queue in the web wiki, where an admin keeps or discards what agents proposed."""

import hashlib
import hmac
from dataclasses import replace

from starlette.requests import Request
from starlette.responses import RedirectResponse, Response

from lorewell.memory.changes import inbox
from lorewell.memory.changes.history import FileChange
from lorewell.memory.changes.inbox import Proposal
from lorewell.memory.core.memory import Memory
from lorewell.web import visibility
from lorewell.web.sign_ins import COOKIE
from lorewell.web.site.diffs import diffs_of
from lorewell.web.site.frame import PER_PAGE, Frame, offset_of
from lorewell.web.site.sign_in_views import form_of
from lorewell_indexer.errors import Conflict, Invalid, NotFound, Refused
from lorewell_indexer.wiki.page import read_bytes
from lorewell_indexer.wiki.paths import writable
from lorewell_indexer.wiki.private import without_private

_DONE = {"keep": "The proposal was kept.", "discard": "The proposal was discarded."}


class ReviewViews:
    def __init__(self, frame: Frame) -> None:
        self._frame = frame
        self._memory_for = frame.hosted.memory_for

    def queue(self, request: Request) -> Response:
        memory = self._memory_for(request)
        end = offset_of(request) + PER_PAGE
        proposals = inbox.list_visible(memory)
        return self._frame.show(
            "review",
            memory,
            proposals=proposals[end - PER_PAGE : end],
            more=len(proposals) > end and self._frame.url("review", offset=end),
            done=_DONE.get(request.query_params.get("done", ""), ""),
        )

    def one(self, request: Request) -> Response:
        memory = self._memory_for(request)
        proposal = _find(memory, request.path_params["path"])
        files = _files(memory, proposal)
        return self._frame.show(
            "proposal",
            memory,
            proposal=proposal,
            diffs=diffs_of(memory, files),
            total=len(files),
            form_key=_form_key(request) if memory.caller.admin else "",
            seen=_digest(files),
        )

    def decide(self, request: Request) -> Response:
        form = form_of(request)
        memory = visibility.reviewer(self._memory_for(request))
        key = _form_key(request)
        if not key or not hmac.compare_digest(form.get("key", "").encode(), key.encode()):
            raise Refused("That form is not from this sign-in. Open the proposal again.")
        if (verdict := form.get("verdict")) not in _DONE:
            raise Invalid("Choose Keep or Discard.")
        with memory.change():
            proposal = _find(self._memory_for(request), request.path_params["path"])
            if verdict == "discard":
                inbox.discard(memory, proposal.path)
            elif form.get("seen") == _digest(_files(memory, proposal)):
                # The admin saw any conflict, and exactly what would be overwritten.
                inbox.keep(memory, proposal.path, force=True)
            else:
                raise Conflict("Nothing was kept: it has changed since you read it. Open it again.")
        return RedirectResponse(self._frame.url("review", done=verdict), 303)


def _find(memory: Memory, path: str) -> Proposal:
    for proposal in inbox.list_visible(memory):
        if path in (proposal.path, proposal.id):
            return proposal
    raise NotFound("No such proposal is waiting. Someone may have decided it.")


def _files(memory: Memory, proposal: Proposal) -> list[FileChange]:
    """Return the file changes that keeping a proposal would make now."""

    def text(path: str) -> str | None:
        file = writable(memory.wiki.root, path)
        is_there = path != proposal.path and file.is_file()
        return read_bytes(file).decode(errors="replace") if is_there else None

    files = []
    for step in proposal.steps:
        before = text(step.path)
        after = None if step.action == "delete" else before if step.text is None else step.text
        if step.to and (overwritten := text(step.to)) is not None:
            files.append(FileChange(step.to, overwritten, None))
        files.append(FileChange(step.to or step.path, before, after, step.path if step.to else ""))
    return [replace(file, before=_public(file.before), after=_public(file.after)) for file in files]


def _public(text: str | None) -> str | None:
    return text and without_private(text)


def _form_key(request: Request) -> str:
    """Derive the form's CSRF token from the cookie.

    Another site can make a browser send the cookie, but cannot read it to work this out.
    """
    cookie = request.cookies.get(COOKIE)
    return hmac.new(cookie.encode(), b"form", "sha256").hexdigest() if cookie else ""


def _digest(files: list[FileChange]) -> str:
    return hashlib.sha256(ascii(files).encode()).hexdigest()
