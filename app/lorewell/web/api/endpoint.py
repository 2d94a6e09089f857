"""Turns a typed function into a route: its parameters are the request, its result the answer."""

import json
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Annotated, Any, TypeVar, get_type_hints

import pydantic
from starlette.requests import Request
from starlette.responses import JSONResponse, Response

from lorewell.mcp.parameters import Parameters
from lorewell.memory.admin.tokens import Token
from lorewell.memory.core.memory import Memory
from lorewell.web.hosting import Hosted
from lorewell_indexer.errors import Invalid

T = TypeVar("T")
Limit = Annotated[int, pydantic.Field(ge=1, le=200)]
Offset = Annotated[int, pydantic.Field(ge=0, le=10**6, description="The `next` of the last answer")]
Project = Annotated[str, pydantic.Field(description="The project that the request is made for")]


@dataclass(frozen=True)
class Call:
    memory: Memory
    token: Token
    revision: str  # from If-Match
    hosted: Hosted


@dataclass(frozen=True)
class Endpoint:
    """`function` takes a Call and then the arguments, from the path and the query or the body."""

    method: str
    path: str
    function: Callable[..., Any]
    status: int = 200
    conditional: bool = False  # it heeds If-Match

    @property
    def has_body(self) -> bool:
        return self.method in ("POST", "PATCH")

    @cached_property
    def parameters(self) -> Parameters:
        return Parameters(self.function, "the request")

    @cached_property
    def result(self) -> pydantic.TypeAdapter[Any]:
        return pydantic.TypeAdapter(get_type_hints(self.function)["return"])

    def answer(self, hosted: Hosted, request: Request, body: bytes) -> Response:
        given = self._given(request, body)
        memory = hosted.memory_for(request, given.get("project", ""))
        revision = request.headers.get("if-match", "").strip().removeprefix("W/").strip('"')
        with hosted.runtime.serving():
            result = self.function(Call(memory, request.state.token, revision, hosted), **given)
        tag = getattr(result, "revision", "")
        # 202: an agent's change waits in the review inbox.
        status = 202 if getattr(result, "proposal", "") else self.status
        headers = {"ETag": f'"{tag}"'} if tag else {}
        return JSONResponse(self.result.dump_python(result, mode="json"), status, headers)

    def _given(self, request: Request, body: bytes) -> dict[str, Any]:
        given: dict[str, Any] = {}
        for name in request.query_params:
            own = self.parameters.meant_by(name)
            values = request.query_params.getlist(name)
            is_list = own and self.parameters.schemas[own].get("type") == "array"
            if len(set(values)) > 1 and not is_list:
                raise Invalid(f"Correct the request. `{name[:80]}` takes one value.")
            if own or name != "project":  # Every route may be asked for a project.
                given[name] = values if is_list else values[0]
        if self.method != "GET" and body.strip():
            given |= _json_object(body)
        return self.parameters.fit(given | request.path_params)


def paged(items: Sequence[T], limit: int, offset: int) -> tuple[list[T], int | None]:
    """From the items at the offset on, one page and the offset of the next, if there is one."""
    return list(items[:limit]), offset + limit if len(items) > limit else None


def _json_object(body: bytes) -> dict[str, Any]:
    try:
        value = json.loads(body)
        json.dumps(value, ensure_ascii=False).encode()  # Half a surrogate pair is no text.
    except (ValueError, RecursionError) as error:
        raise Invalid(f"The body is not valid JSON: {error}. Correct it.") from None
    if not isinstance(value, dict):
        raise Invalid("The body must be a JSON object. See /api/openapi.json.")
    return value
