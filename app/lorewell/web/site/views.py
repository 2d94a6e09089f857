"""The routes of the web wiki."""

from collections.abc import Callable
from importlib import resources
from urllib.parse import quote

from starlette.requests import Request
from starlette.responses import RedirectResponse, Response
from starlette.routing import Route

from lorewell.web.hosting import Hosted
from lorewell.web.site.change_views import ChangeViews
from lorewell.web.site.frame import Frame
from lorewell.web.site.list_views import ListViews
from lorewell.web.site.page_views import PageViews
from lorewell.web.site.review_views import ReviewViews
from lorewell.web.site.sign_in_views import SignInViews

_ASSETS = {"style.css": "text/css", "icon.svg": "image/svg+xml"}


class Site:
    def __init__(self, hosted: Hosted) -> None:
        self._frame = Frame(hosted)

    def routes(self) -> list[Route]:
        frame = self._frame
        sign_ins = SignInViews(frame)
        lists = ListViews(frame)
        pages = PageViews(frame)
        changes = ChangeViews(frame)
        review = ReviewViews(frame)
        return [
            *(Route(path, lambda _: RedirectResponse(f"{frame.root}/")) for path in ("/", "/web")),
            *(Route(f"/web/{name}", _asset(name)) for name in _ASSETS),
            Route("/web/sign-in", sign_ins.sign_in, methods=["GET", "POST"]),
            Route("/web/sign-out", sign_ins.sign_out, methods=["POST"]),
            Route("/web/", lists.home),
            Route("/web/search", lists.search),
            Route("/web/folders/{path:path}", lists.folder),
            Route("/web/sessions", lists.sessions),
            Route("/web/archive", lists.archive),
            Route("/web/superseded", lists.superseded),
            Route("/web/pages/{ref:path}", pages.page),
            Route("/web/files/{path:path}", pages.file),
            Route("/web/history/{ref:path}", changes.of_page),
            Route("/web/changes", changes.recent),
            Route("/web/changes/{id}", changes.one),
            Route("/web/review", review.queue),
            Route("/web/review/{path:path}", review.one),
            Route("/web/review/{path:path}", review.decide, methods=["POST"]),
        ]

    def refusal(
        self, request: Request, status: int, message: str, headers: dict[str, str]
    ) -> Response:
        path = request.scope["path"].removeprefix("/web/")
        if status == 401:
            query = request.scope["query_string"].decode(errors="replace")
            wanted = self._frame.url(quote(path)) + (f"?{query}" if query else "")
            response = self._frame.alone("sign-in", status, problem="", next=wanted)
        else:
            is_outdated = status == 409 and path.startswith("review/")
            back = self._frame.url(quote(path)) if is_outdated else ""
            response = self._frame.alone("problem", status, code=status, message=message, back=back)
        response.headers.update(headers)
        return response


def _asset(name: str) -> Callable[[Request], Response]:
    content = resources.files("lorewell.web.site").joinpath(name).read_bytes()
    return lambda _: Response(content, 200, {"Cache-Control": "max-age=600"}, _ASSETS[name])
