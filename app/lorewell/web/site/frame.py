"""What every screen of the web wiki shares: addresses, templates, the tree and the top bar."""

from functools import cache
from typing import Any
from urllib.parse import quote, urlencode

import jinja2
from markupsafe import Markup
from starlette.requests import Request
from starlette.responses import HTMLResponse, Response

from lorewell.memory.changes import inbox
from lorewell.memory.changes.last_changes import LastChanges
from lorewell.memory.core.memory import Memory
from lorewell.memory.text.plurals import counted
from lorewell.memory.text.times import local_day, zoned_moment, zoned_time
from lorewell.web.hosting import Hosted
from lorewell.web.site import navigation
from lorewell_indexer.wiki.paths import is_under, parent

PER_PAGE = 30


class Frame:
    def __init__(self, hosted: Hosted) -> None:
        self.hosted = hosted
        self.root = f"{hosted.settings.base_path}/web"
        self.last_changes = LastChanges(hosted.wiki)
        self._templates = jinja2.Environment(
            loader=jinja2.PackageLoader("lorewell.web.site"),
            autoescape=True,
            undefined=jinja2.StrictUndefined,
            trim_blocks=True,
            lstrip_blocks=True,
        )
        self._templates.globals |= {"root": self.root, "url": self.url, "is_under": is_under}
        self._templates.filters |= {"day": local_day, "minute": zoned_moment, "local": zoned_time}
        self._templates.filters |= {"parent": parent, "counted": counted}

    def url(self, kind: str, path: str = "", /, **query: object) -> str:
        asked = urlencode({name: value for name, value in query.items() if value})
        address = f"{self.root}/{kind}/{quote(path)}" if path else f"{self.root}/{kind}"
        return f"{address}?{asked}" if asked else address

    def show(self, name: str, memory: Memory, here: str = "", **values: Any) -> Response:
        """Render a screen beside the tree, which is open at the folder `here` and at any `page`."""
        tree = navigation.folder_tree(memory, here, values["page"].path if "page" in values else "")
        crumbs = [crumb for crumb in navigation.breadcrumbs(here) if tree.find(crumb.path)]
        changes = cache(self.last_changes.catch_up)
        caller = memory.caller
        waiting = inbox.count_visible(memory)
        frame = {"tree": tree, "here": here, "crumbs": crumbs, "reader": caller.name or "owner"}
        frame |= {"screen": name, "waiting": waiting, "is_held": memory.wiki.has_lost_pages()}
        return self.alone(name, 200, **frame, last=lambda entry: changes().of(entry), **values)

    def alone(self, name: str, status: int, **values: Any) -> Response:
        return HTMLResponse(self.part(name, **values), status)

    def part(self, name: str, **values: Any) -> Markup:
        return Markup(self._templates.get_template(f"{name}.html").render(values))


def offset_of(request: Request) -> int:
    text = request.query_params.get("offset", "")
    return int(text) if text.isdecimal() and len(text) < 8 else 0
