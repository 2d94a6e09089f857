"""Signing in to the web wiki, and out."""

from urllib.parse import parse_qsl

from starlette.requests import Request
from starlette.responses import RedirectResponse, Response

from lorewell.web.sign_ins import COOKIE, SESSION_SECONDS
from lorewell.web.site.frame import Frame


def form_of(request: Request) -> dict[str, str]:
    return dict(parse_qsl(request.state.body.decode(errors="replace")))


class SignInViews:
    def __init__(self, frame: Frame) -> None:
        self._frame = frame
        self._sign_ins = frame.hosted.sign_ins

    async def sign_in(self, request: Request) -> Response:
        root = self._frame.root
        wanted = ""
        cookie = None
        problem = ""
        if request.method == "POST":
            form = form_of(request)
            cookie = self._sign_ins.with_token(form.get("token", ""))
            wanted = form.get("next", "")
            problem = "That token is not valid here."
        elif request.method == "GET" and (code := request.query_params.get("code")):
            # A HEAD request only checks the link, and must not use it up.
            cookie = self._sign_ins.with_code(code)
            problem = "That link has been used or has expired."
        if cookie is None:
            if request.method != "POST" and request.state.token:
                return RedirectResponse(f"{root}/", 303)
            return self._frame.alone(
                "sign-in", 401 if problem else 200, problem=problem, next=wanted
            )
        is_ours = wanted.startswith(f"{root}/") and not wanted.startswith(f"{root}/sign-")
        response = RedirectResponse(wanted if is_ours else f"{root}/", 303)
        secure = request.url.scheme == "https" or request.headers.get("origin", "")[:6] == "https:"
        response.set_cookie(
            COOKIE, cookie, SESSION_SECONDS, path=root, secure=secure, httponly=True
        )
        return response

    async def sign_out(self, request: Request) -> Response:
        self._sign_ins.end(request.cookies.get(COOKIE, ""))
        response = RedirectResponse(self._frame.url("sign-in"), 303)
        response.delete_cookie(COOKIE, path=self._frame.root)
        return response
