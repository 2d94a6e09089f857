"""Describes the endpoints, from their signatures."""

from collections.abc import Sequence
from typing import Any

import pydantic

from lorewell import __version__
from lorewell.web.api.endpoint import Endpoint

_REFERENCE = "#/components/schemas/{model}"
_FAILURE = {"type": "object", "properties": {"error": {"type": "string"}}, "required": ["error"]}


def document(endpoints: Sequence[Endpoint], base_path: str) -> dict[str, Any]:
    results, definitions = pydantic.TypeAdapter.json_schemas(
        [(n, "serialization", endpoint.result) for n, endpoint in enumerate(endpoints)],
        ref_template=_REFERENCE,
    )
    paths: dict[str, dict[str, Any]] = {}
    for number, endpoint in enumerate(endpoints):
        path = endpoint.path.replace(":path", "")
        operation = _operation(endpoint, path, results[number, "serialization"])
        paths.setdefault(f"/api{path}", {})[endpoint.method.lower()] = operation
    return {
        "openapi": "3.1.0",
        "info": {"title": "Lorewell", "version": __version__},
        "servers": [{"url": base_path or "/"}],
        "security": [{"token": []}],
        "paths": paths,
        "components": {
            "schemas": definitions["$defs"] | {"Failure": _FAILURE},
            "securitySchemes": {"token": {"type": "http", "scheme": "bearer"}},
        },
    }


def _operation(endpoint: Endpoint, path: str, result: dict[str, Any]) -> dict[str, Any]:
    schema = endpoint.parameters.schema
    fields = dict(schema["properties"])
    required = schema.get("required", [])
    places = {name: "path" if f"{{{name}}}" in path else "query" for name in fields}
    parameters = [
        {"name": name, "in": place, "required": name in required, "schema": fields.pop(name)}
        for name, place in places.items()
        if place == "path" or not endpoint.has_body
    ]
    headers = ["If-Match"] if endpoint.conditional else []
    headers += ["Idempotency-Key"] if endpoint.method != "GET" else []
    parameters += [{"name": name, "in": "header", "schema": {"type": "string"}} for name in headers]
    failure = {"$ref": _REFERENCE.format(model="Failure")}
    operation = {
        "operationId": endpoint.function.__name__,
        "summary": endpoint.function.__doc__,
        "parameters": parameters,
        "responses": {
            str(endpoint.status): {"description": "Done", **_content(result)},
            "default": {"description": "The cause and the next step", **_content(failure)},
        },
    }
    needed = [name for name in required if name in fields]
    body = {
        "required": bool(needed),
        **_content(schema | {"properties": fields, "required": needed}),
    }
    return operation | ({"requestBody": body} if fields else {})


def _content(schema: dict[str, Any]) -> dict[str, Any]:
    return {"content": {"application/json": {"schema": schema}}}
