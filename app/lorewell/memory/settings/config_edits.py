"""Shows and changes `config.toml`, keeping its comments and layout."""

import dataclasses
import difflib
import tomllib
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from lorewell.client.atomic import write_atomically
from lorewell.memory.settings import config
from lorewell.memory.settings.config import Config
from lorewell.memory.text.data_files import table_beside
from lorewell.memory.text.redaction import redactor_for
from lorewell_indexer.errors import Invalid
from lorewell_indexer.locks import locked
from lorewell_indexer.wiki.fields import FALSE_WORDS, TRUE_WORDS, split_items

_MAX_VALUE_CHARS = 10_000


def all_settings(home: Path) -> dict[str, Any]:
    """Every setting in force, by its dotted name."""
    return _flat(config.load_config(home))


def defaults() -> dict[str, Any]:
    return _flat(Config())


def meanings() -> dict[str, str]:
    """A sentence on each setting, by its dotted name."""
    return table_beside(__file__)


def get(home: Path, key: str) -> Any:
    """One setting, or all of a section."""
    value: Any = dataclasses.asdict(config.load_config(home))
    name = key.strip().lower()
    for part in [name] if name in value else _parts(key):
        if part not in value:
            raise Invalid(f"{key} is not set.")
        value = value[part]
    return value


def set_text(home: Path, key: str, text: str) -> Any:
    """Set a value as it was typed, and return it as it was understood."""
    if len(text) > _MAX_VALUE_CHARS:
        raise Invalid(f"A setting can have {_MAX_VALUE_CHARS:,} characters at most. Shorten it.")
    parts = _parts(key)
    store(home, parts, _typed(defaults().get(".".join(parts), ""), ".".join(parts), text))
    return get(home, key)


def unset(home: Path, key: str) -> None:
    """Reset a setting to its default. This also removes a key that the file should not have."""
    try:
        parts = _parts(key)
    except Invalid:
        if not store(home, key.split("."), None):
            raise
    else:
        store(home, parts, None)


def store(home: Path, parts: Sequence[str], value: object) -> bool:
    """Write one value, or remove it with None. Says whether the file changed."""
    import tomlkit  # Hooks read the switches, and never write them.

    home.mkdir(mode=0o700, parents=True, exist_ok=True)
    with locked(home):
        old = config.config_text(home)
        try:
            table: Any = (document := tomlkit.parse(old.replace("\r\n", "\n")))
        except ValueError as error:
            raise Invalid(f"{config.config_file(home)}: {error}. Correct it there.") from None
        for part in parts[:-1]:
            if value is None and part not in table:
                return False
            if not isinstance(table := table.setdefault(part, tomlkit.table()), Mapping):
                raise Invalid(
                    f"{config.config_file(home)}: {part} must be a table. Correct it there."
                )
        if value is None:
            table.pop(parts[-1], None)  # type: ignore[attr-defined,unused-ignore]
        else:
            _check(parts, value)
            table[parts[-1]] = value  # type: ignore[index,unused-ignore]
        new = tomlkit.dumps(document).replace("\n", "\r\n" if "\r\n" in old else "\n")
        if new != old:
            write_atomically(config.config_file(home).resolve(), new.encode(errors="replace"))
        return new != old


def _check(parts: Sequence[str], value: Any) -> None:
    """Validate one setting by itself, so that a file with another fault can still be mended."""
    for part in reversed(parts):
        value = {part: value}
    try:
        rules = config.parse_table(value).redaction
    except Invalid as error:
        raise Invalid(f"Nothing was changed: {error}.") from None
    redactor_for(tuple(rules.patterns), tuple(rules.allow), True)


def _flat(settings: Config) -> dict[str, Any]:
    flat: dict[str, Any] = {}
    for name, value in vars(settings).items():
        if dataclasses.is_dataclass(value):
            flat |= {f"{name}.{key}": item for key, item in vars(value).items()}
        else:
            flat[name] = value
    return flat


def _parts(key: str) -> list[str]:
    """The keys that lead to a setting, or to one item of a table such as `tui.keys`."""
    known = defaults()
    name = key.strip().lower().replace("-", "_")
    if name in known:
        return name.split(".")
    for table, default in known.items():
        if isinstance(default, dict) and name.startswith(f"{table}."):
            return [*table.split("."), key.strip()[len(table) + 1 :]]
    near = [k for k in known if k.endswith(f".{name}")] or difflib.get_close_matches(name, known, 1)
    hint = f"Did you mean {near[0]}?" if near else "`lorewell config` lists them."
    raise Invalid(f"There is no setting {key}. {hint}")


def _typed(default: object, name: str, text: str) -> object:
    """Convert text to the setting's type. What cannot be stays text, for `_check` to refuse."""
    word = text.strip().lower()
    if isinstance(default, bool):
        return True if word in TRUE_WORDS else False if word and word in FALSE_WORDS else text
    if isinstance(default, int):
        digits = word.replace("_", "")
        return int(digits) if digits.isdecimal() and len(digits) < 19 else text
    if isinstance(default, list):
        try:
            listed = tomllib.loads(f"value = {text}")["value"]
        except (ValueError, RecursionError):
            listed = None
        if isinstance(listed, list):
            return listed
        # A regular expression may hold commas.
        return [text] if name.startswith("redaction.") and text else split_items(text)
    return text
