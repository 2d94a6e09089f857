"""The settings in `config.toml`. Each section is a dataclass; an unknown key is refused.

`config_edits.toml` says what each one means.
"""

import dataclasses
import re
import tomllib
import typing
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import lru_cache
from pathlib import Path
from typing import Any, Literal, TypeVar

from lorewell.memory.text.nearest import did_you_mean
from lorewell.memory.text.times import duration
from lorewell_indexer.errors import Invalid

T = TypeVar("T")
_QUOTED = re.compile(r"true|false|0|[1-9][0-9]{0,14}", re.IGNORECASE | re.ASCII)


@dataclass(frozen=True)
class Model:
    """The embedding model. With neither `repo` nor `folder`, it is the one in models.lock."""

    repo: str = ""
    revision: str = "main"
    folder: str = ""
    onnx: str = "onnx/model.onnx"
    tokenizer: str = "tokenizer.json"
    pooling: Literal["mean", "cls", "last"] = "mean"
    max_tokens: int = 256
    query_prefix: str = ""
    passage_prefix: str = ""


@dataclass(frozen=True)
class Service:
    idle_seconds: int = 600


@dataclass(frozen=True)
class Redaction:
    patterns: list[str] = field(default_factory=list)
    allow: list[str] = field(default_factory=list)


@dataclass(frozen=True)
class Briefing:
    max_chars: int = 6000


@dataclass(frozen=True)
class Recall:
    prompts: bool = True
    files: bool = True
    errors: bool = True
    sessions: bool = True
    commits: bool = True


@dataclass(frozen=True)
class Learning:
    enabled: bool = True
    fade_days: int = 30


@dataclass(frozen=True)
class Capture:
    enabled: bool = True
    ignore_paths: list[str] = field(default_factory=list)
    keep_days: int = 90
    throwaway_folders: list[str] = field(default_factory=list)


@dataclass(frozen=True)
class Lifetime:
    """How long each tier's pages last, as durations such as 6h or 7d. 0 never ends."""

    short: str = "6h"
    mid: str = "7d"
    long: str = "0"
    short_extension: str = "1h"
    mid_extension: str = "1d"
    promote_after: int = 5
    session: str = "80d"

    def __post_init__(self) -> None:
        for name, value in vars(self).items():
            if isinstance(value, str) and value != "0" and duration(value) is None:
                raise Invalid(f"lifetime.{name} must be a duration such as 6h or 7d, or 0")


@dataclass(frozen=True)
class Lint:
    max_entry_chars: int = 1500
    max_scope_pages: int = 300
    stop_words: list[str] = field(default_factory=list)


@dataclass(frozen=True)
class Sync:
    sessions: bool = False
    interval_seconds: int = 300


@dataclass(frozen=True)
class Llm:
    provider: Literal["", "openai", "anthropic", "command"] = ""
    url: str = ""
    model: str = ""
    command: str = ""
    key_variable: str = ""
    daily_tokens: int = 200_000
    timeout_seconds: int = 120
    consolidate_at: list[str] = field(default_factory=list)
    improve_every: str = "0"
    advisor: Literal["off", "rank", "select"] = "off"
    advisor_deadline_ms: int = 700
    rerank_url: str = ""
    rerank_model: str = ""

    def __post_init__(self) -> None:
        moments = [moment.strip().lower() for moment in self.consolidate_at]
        if not {*moments} <= {"compact", "end"}:
            raise Invalid("llm.consolidate_at can hold compact and end")
        object.__setattr__(self, "consolidate_at", moments)
        if self.improve_every != "0" and duration(self.improve_every) is None:
            raise Invalid("llm.improve_every must be a duration such as 6h or 1d, or 0")
        if not 1 <= self.timeout_seconds <= 86_400:
            raise Invalid("llm.timeout_seconds must be from 1 to 86400")


@dataclass(frozen=True)
class Tui:
    theme: str = ""
    keys: dict[str, str] = field(default_factory=dict)


@dataclass(frozen=True)
class Config:
    enabled: bool = True
    keyword_only: bool = False
    approval: Literal["auto", "review"] = "auto"
    persona: str = ""
    announce: bool = True
    skills_folder: str = ""
    remind_every: int = 0
    ignore: list[str] = field(default_factory=list)
    profiles: dict[str, str] = field(default_factory=dict)
    model: Model = field(default_factory=Model)
    service: Service = field(default_factory=Service)
    redaction: Redaction = field(default_factory=Redaction)
    briefing: Briefing = field(default_factory=Briefing)
    recall: Recall = field(default_factory=Recall)
    capture: Capture = field(default_factory=Capture)
    learning: Learning = field(default_factory=Learning)
    lifetime: Lifetime = field(default_factory=Lifetime)
    lint: Lint = field(default_factory=Lint)
    sync: Sync = field(default_factory=Sync)
    llm: Llm = field(default_factory=Llm)
    tui: Tui = field(default_factory=Tui)


def config_file(home: Path) -> Path:
    return home / "config.toml"


def load_config(home: Path) -> Config:
    """Load the settings. The file is read each time, so that a running service sees changes."""
    return parse_config(config_text(home), str(config_file(home)))


def config_text(home: Path) -> str:
    file = config_file(home)
    try:
        return file.read_bytes().decode("utf-8-sig")
    except FileNotFoundError:
        return ""
    except UnicodeDecodeError:
        raise Invalid(f"{file} is not UTF-8. Save it as UTF-8.") from None


def parse_table(table: dict[str, Any]) -> Config:
    return _section(Config, table, "")


@lru_cache(maxsize=4)
def parse_config(text: str, source: str) -> Config:
    try:
        return parse_table(tomllib.loads(text))
    except (tomllib.TOMLDecodeError, Invalid) as error:
        raise Invalid(f"{source}: {error}. Correct it there.") from None


def _section(kind: type[T], table: dict[str, Any], prefix: str) -> T:
    kinds = typing.get_type_hints(kind)
    for key in table.keys() - kinds.keys():
        hint = did_you_mean(prefix + key, _names(Config))
        raise Invalid(f"there is no setting {prefix}{key}{hint}")
    return kind(**{key: _value(kinds[key], value, prefix + key) for key, value in table.items()})


def _names(kind: type, prefix: str = "") -> Iterator[str]:
    """The dotted name of every section and setting."""
    for name, inner in typing.get_type_hints(kind).items():
        yield prefix + name
        if dataclasses.is_dataclass(inner):
            yield from _names(typing.cast(type, inner), f"{name}.")


def _value(kind: Any, value: Any, name: str) -> Any:
    origin = typing.get_origin(kind)
    arguments = typing.get_args(kind)
    if dataclasses.is_dataclass(kind) and isinstance(value, dict):
        return _section(typing.cast(type, kind), value, f"{name}.")
    if origin is Literal:
        if isinstance(value, str) and value.lower() in arguments:
            return value.lower()
        raise Invalid(f"{name} must be one of {', '.join(filter(None, arguments))}")
    if origin is list and isinstance(value, list | str):
        return [_value(str, item, name) for item in ([value] if isinstance(value, str) else value)]
    if origin is dict and isinstance(value, dict):
        return {key: _value(str, item, f"{name}.{key}") for key, item in value.items()}
    if kind in (bool, int) and isinstance(value, str) and _QUOTED.fullmatch(value):
        value = tomllib.loads(f"value = {value.lower()}")["value"]
    if kind is str and value == 0 and type(value) is int:  # A duration of 0.
        return "0"
    if type(value) is kind and not (kind is int and value < 0):
        return value
    wanted = {bool: "true or false", int: "a whole number, 0 or more", str: "text in quotes"}
    raise Invalid(f"{name} must be {wanted.get(kind, 'a list' if origin is list else 'a table')}")
