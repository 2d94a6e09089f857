"""One page of the web wiki, or one attachment."""

from functools import partial

from markupsafe import Markup
from starlette.requests import Request
from starlette.responses import RedirectResponse, Response

from lorewell.hosts.resuming import resume_command
from lorewell.memory.changes.history import present_path
from lorewell.memory.core.memory import Memory
from lorewell.memory.pages.headers import PROVENANCE
from lorewell.memory.search import reader, retrieval
from lorewell.memory.search.linked import Linked, source_of
from lorewell.memory.search.reach import superseded
from lorewell.memory.sessions.conversation import conversation_of
from lorewell.memory.text.agent_text import one_line
from lorewell.memory.text.times import stamp_of, zoned_time
from lorewell.memory.validity.expiry import expired
from lorewell.memory.validity.staleness import is_warning
from lorewell.web.site import files
from lorewell.web.site.frame import Frame
from lorewell.web.site.rendering import MAX_RENDERED_CHARS, Rendered, Renderer
from lorewell_indexer.wiki.dates import EPOCH, parse_time
from lorewell_indexer.wiki.page import Entry, Page
from lorewell_indexer.wiki.paths import checked, is_indexed, parent

_SHOWN_ELSEWHERE = ("title", "type", "tags", "description", "format")


class PageViews:
    def __init__(self, frame: Frame) -> None:
        self._frame = frame

    def page(self, request: Request) -> Response:
        memory = self._frame.hosted.memory_for(request)
        ref = request.path_params["ref"]
        # An address that is a path means that file, never another that has its name.
        if is_indexed(ref) and (path := present_path(memory, checked(ref))) != ref:
            return RedirectResponse(self._frame.url("pages", path), 302)
        shown = retrieval.read(memory, ref, counts=False)  # A person's reading is no use.
        page = shown.page
        renderer = Renderer(Linked(memory), self._frame.url)
        states = {
            "pinned": page.pinned,
            "archived": shown.place.archived,
            "superseded": page.path in superseded(memory),
            "expired": page.path in expired(memory),
        }
        facts = _facts(page, renderer)
        # A person's own properties are part of the page. Those of a memory are its bookkeeping.
        own = [] if shown.place.scope else [k for k in facts if k not in (*PROVENANCE, "id")]
        backlinks = memory.lookup.entries(shown.backlinks)
        return self._frame.show(
            "page",
            memory,
            parent(page.path),
            page=page,
            body=self._session(memory, page, renderer)
            or renderer.body(page.path, page.body, page.title),
            properties={key: facts.pop(key) for key in own},
            facts=facts,
            states=[state for state, holds in states.items() if holds],
            cautions=[c for c in shown.cautions if c.lower() not in states and is_warning(c)],
            successors=_successors(memory, page, backlinks) if states["superseded"] else [],
            backlinks=backlinks,
        )

    def _session(self, memory: Memory, page: Page, renderer: Renderer) -> Rendered | None:
        if page.type != "session" or len(page.body) > MAX_RENDERED_CHARS:
            return None
        source = source_of(page)
        said = page.fields.text
        if (conversation := conversation_of(page.body, source.blocks)) is None:
            return None
        html = self._frame.part(
            "conversation",
            page=page,
            conversation=conversation,
            html=partial(renderer.blocks, source),
            resume=resume_command(said("agent"), said("session"), folder=""),
        )
        requests = (exchange.turn.request for exchange in conversation.exchanges)
        turns = [(2, f"turn-{n}", one_line(text, 70)) for n, text in enumerate(requests, 1) if text]
        return Rendered(html, turns)

    def file(self, request: Request) -> Response:
        return files.attachment(self._frame.hosted.memory_for(request), request.path_params["path"])


def _facts(page: Page, renderer: Renderer) -> dict[str, list[Markup]]:
    def shown(key: str, text: str) -> Markup:
        if key in ("created", "updated", "date") and EPOCH.fullmatch(text):
            text = stamp_of(parse_time(text).timestamp())
        return renderer.value(page.path, zoned_time(text))

    return {
        key: [shown(key, item) for item in ([value] if isinstance(value, str) else value)]
        for key, value in page.fields.items()
        if value and (key not in _SHOWN_ELSEWHERE or "[[" in str(value))
    }


def _successors(memory: Memory, page: Page, backlinks: list[Entry]) -> list[Entry]:
    """The pages that it names as replacing it, and those that say they do."""
    resolve = reader.resolver(memory).resolve
    links = memory.lookup.link_targets([page.path, *(entry.path for entry in backlinks)])
    found = set()
    for path, written in links.items():
        for target, wiki, key in written:
            if key == "superseded_by" and path == page.path:
                found.add(resolve(path, target, wiki))
            elif key == "supersedes" and resolve(path, target, wiki) == page.path:
                found.add(path)
    return memory.lookup.entries(filter(None, found))
