"""Turns a typed function into an MCP tool. Its docstring and annotations are what agents read."""

from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from lorewell.mcp.parameters import Parameters, is_added_by_host
from lorewell.memory.core.memory import Memory
from lorewell.memory.text.nearest import nearest
from lorewell_indexer.errors import Invalid
from mcp import types


@dataclass(frozen=True)
class Tool:
    """`function` takes a Memory and the arguments, and returns text."""

    function: Callable[..., str]
    read_only: bool = False
    destructive: bool = True  # in MCP's sense: it may do more than add, even if that can be undone
    # For an argument that only some values of `action` use, those values.
    actions_using: Mapping[str, Collection[str]] = field(default_factory=dict)
    reports: Collection[str] = ()  # the actions that change nothing, short of `apply`
    # Unlisted arguments that ask for what the tool does anyway.
    already_met: Collection[str] = ()

    @property
    def name(self) -> str:
        return self.function.__name__

    @cached_property
    def listing(self) -> types.Tool:
        whole = self._parameters.schema
        properties = {name: _brief(schema) for name, schema in self._parameters.schemas.items()}
        required = {"required": whole["required"]} if "required" in whole else {}
        return types.Tool(
            name=self.name,
            description=" ".join((self.function.__doc__ or "").split()),
            input_schema={"type": "object", "properties": properties, **required},
            annotations=types.ToolAnnotations(
                read_only_hint=self.read_only,
                destructive_hint=self.destructive and not self.read_only,
                open_world_hint=False,
            ),
        )

    def call(self, memory: Memory, arguments: Mapping[str, Any]) -> str:
        return self.run(memory, self.fit(arguments))

    def fit(self, arguments: Mapping[str, Any]) -> dict[str, Any]:
        """The function's keyword arguments. One that it does not know is refused."""
        asked = {name: value for name, value in arguments.items() if self._asks(name, value)}
        return self._parameters.fit(asked)

    def run(self, memory: Memory, given: Mapping[str, Any]) -> str:
        """An argument that the action has no use for stops a change, and is named in a report."""
        unused = [
            f"`{name}` is for {', '.join(actions)}, not for {given['action']}."
            for name, actions in self.actions_using.items()
            if given["action"] not in actions
            if given[name] and given[name] != self._parameters.schemas[name].get("default")
        ]
        if unused and (given["action"] not in self.reports or given.get("apply")):
            raise Invalid(" ".join([*unused, "Nothing was done."]))
        return "\n".join([self.function(memory, **given), *unused])

    def _asks(self, name: str, value: Any) -> bool:
        """Whether an argument asks for anything. `dry_run: false` does not, but a typo may."""
        if value is None or is_added_by_host(name) or name in self.already_met:
            return False
        parameters = self._parameters
        is_empty = value is False or value in ("", [], {})
        return not is_empty or bool(parameters.meant_by(name) or nearest(name, parameters.schemas))

    @cached_property
    def _parameters(self) -> Parameters:
        return Parameters(self.function, f"the arguments of {self.name}")


def _brief(schema: dict[str, Any]) -> dict[str, Any]:
    """Without what only costs an agent tokens."""
    dropped = {"title", "anyOf"} | (set() if schema.get("default") else {"default"})
    return {key: value for key, value in schema.items() if key not in dropped}
