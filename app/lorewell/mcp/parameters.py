"""Fits the arguments of a call to a typed function's parameters, for MCP and the API alike.

Each is used or refused. A near miss whose meaning is plain is used.
"""

import inspect
import re
import tomllib
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any, get_type_hints

import pydantic

from lorewell.memory.text.nearest import nearest
from lorewell_indexer.errors import Invalid

_NAMES = tomllib.loads(Path(__file__).with_name("argument_names.toml").read_text())
_MAX_CAUSES = 5


class Parameters:
    """Those of a function after its first. `label` names the call in messages."""

    def __init__(self, function: Callable[..., Any], label: str) -> None:
        hints = get_type_hints(function, include_extras=True)
        _, *parameters = inspect.signature(function).parameters.values()
        fields: dict[str, Any] = {
            p.name: (hints[p.name], ... if p.default is p.empty else p.default) for p in parameters
        }
        config = pydantic.ConfigDict(extra="forbid", coerce_numbers_to_str=True)
        self.model = pydantic.create_model(function.__name__, __config__=config, **fields)
        self.schema = self.model.model_json_schema()
        for name, schema in self.schema["properties"].items():
            notes = getattr(hints.get(name), "__metadata__", ())
            if described := [note for note in notes if isinstance(note, str)]:
                schema["description"] = described[0]
        self._label = label
        # An optional one's schema is a choice between its type and null.
        self.schemas: dict[str, dict[str, Any]] = {
            name: schema | schema.get("anyOf", [{}])[0]
            for name, schema in self.schema["properties"].items()
        }

    def meant_by(self, name: str) -> str:
        """The parameter that an argument's name plainly stands for, or nothing."""
        if (plain := snake_case(name)) in self.schemas:
            return plain
        meant = [own for own in self.schemas if plain in _NAMES["other_names"].get(own, ())]
        return meant[0] if len(meant) == 1 else ""

    def fit(self, arguments: Mapping[str, Any]) -> dict[str, Any]:
        """The function's keyword arguments. Raises Invalid, naming each cause."""
        given: dict[str, Any] = {}
        causes = []
        for name, value in sorted(arguments.items(), key=lambda pair: pair[0] not in self.schemas):
            if not (own := self.meant_by(name)):
                causes.append(self._unknown(name))
            elif given.get(own) in (None, "", [], value):
                given[own] = _fitted(value, self.schemas[own])
            elif value:
                causes.append(f"`{name}` means `{own}`, which is given too")
        try:
            if not causes:
                return dict(self.model.model_validate(given))
        except pydantic.ValidationError as error:
            causes = [f"{'.'.join(map(str, e['loc']))}: {e['msg']}" for e in error.errors()]
        raise Invalid(f"Correct {self._label}. {'; '.join(causes[:_MAX_CAUSES])[:1000]}.")

    def _unknown(self, name: str) -> str:
        if near := nearest(snake_case(name), self.schemas):
            return f"There is no `{name[:80]}`: did you mean `{near}`? Nothing was done"
        known = ", ".join(self.schemas) or "none"
        return f"There is no `{name[:80]}`, so nothing was done. The arguments: {known}"


def is_added_by_host(name: str) -> bool:
    return name.startswith("_") or snake_case(name) in _NAMES["added_by_hosts"]


def snake_case(name: str) -> str:
    """`nextSteps`, `Next steps` and `next-steps` are all `next_steps`."""
    return re.sub(r"(?<=[a-z])(?=[A-Z])|[ -]", "_", name[:200].strip()).lower()


def _fitted(value: Any, schema: Mapping[str, Any]) -> Any:
    """Take one text out of its list, and spell a choice as the schema does."""
    if schema.get("type") == "string" and isinstance(value, list) and len(value) == 1:
        value = value[0]
    if isinstance(value, str) and snake_case(value) in schema.get("enum", ()):
        return snake_case(value)
    return value
