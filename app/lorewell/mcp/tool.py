"""Turns a typed function into an MCP tool. Its docstring and annotations are what agents read."""

import inspect
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any, get_type_hints

import pydantic

from lorewell.memory.core.memory import Memory
from lorewell_indexer.errors import Invalid
from mcp import types


@dataclass(frozen=True)
class Tool:
    """`function` takes a Memory and the arguments, and returns text."""

    function: Callable[..., str]
    read_only: bool = False
    destructive: bool = False

    @property
    def name(self) -> str:
        return self.function.__name__

    @cached_property
    def listing(self) -> types.Tool:
        schema = self._arguments.model_json_schema()
        properties = {name: _brief(field) for name, field in schema["properties"].items()}
        required = {"required": schema["required"]} if "required" in schema else {}
        return types.Tool(
            name=self.name,
            description=" ".join((self.function.__doc__ or "").split()),
            input_schema={"type": "object", "properties": properties, **required},
            annotations=types.ToolAnnotations(
                read_only_hint=self.read_only,
                destructive_hint=self.destructive,
                open_world_hint=False,
            ),
        )

    def call(self, memory: Memory, arguments: Mapping[str, Any]) -> str:
        """Arguments that the tool does not know are dropped: some hosts add their own."""
        try:
            given = self._arguments(**{k: v for k, v in arguments.items() if v is not None})
        except pydantic.ValidationError as error:
            causes = (f"{'.'.join(map(str, e['loc']))}: {e['msg']}" for e in error.errors())
            raise Invalid(f"Correct the arguments of {self.name}. {'; '.join(causes)}.") from None
        return self.function(memory, **dict(given))

    @cached_property
    def _arguments(self) -> type[pydantic.BaseModel]:
        hints = get_type_hints(self.function, include_extras=True)
        _, *parameters = inspect.signature(self.function).parameters.values()
        fields: dict[str, Any] = {
            p.name: (hints[p.name], ... if p.default is p.empty else p.default) for p in parameters
        }
        return pydantic.create_model(self.name, **fields)


def _brief(field: dict[str, Any]) -> dict[str, Any]:
    """Without what only costs an agent tokens."""
    merged = field | (field["anyOf"][0] if "anyOf" in field else {})
    dropped = {"title", "anyOf"} | (set() if merged.get("default") else {"default"})
    return {key: value for key, value in merged.items() if key not in dropped}
