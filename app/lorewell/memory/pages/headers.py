"""Checks the header values that callers give, and stamps those that they may not."""

import secrets
import socket
from collections.abc import Mapping
from datetime import UTC, datetime

from lorewell.memory.core.authorship import APPROVED, UNCONFIRMED
from lorewell.memory.core.memory import Memory
from lorewell.memory.core.project_match import STAMPED_COMMIT_CHARS
from lorewell.memory.text.redaction import MARK
from lorewell.memory.text.times import expiry_text, stamp_of
from lorewell.memory.validity.tiers import TIERS
from lorewell_indexer.errors import Invalid
from lorewell_indexer.wiki.fields import (
    FALSE_WORDS,
    LIST_KEYS,
    TRUE_WORDS,
    Fields,
    Value,
    given_items,
    quoted_items,
)
from lorewell_indexer.wiki.page import MAX_TITLE_CHARS
from lorewell_indexer.wiki.tags import valid_tag

BASES = ("human", "observed", "derived", "unknown")
PROVENANCE = (
    *("created", "updated", "agent", "session", "model", "host", "folder", "remote"),
    *("branch", "commit"),
)
STANDING = ("learned", "provisional", "dropped", APPROVED, UNCONFIRMED)  # whose words it holds
MAX_ENTITIES = 10
_MAX_VALUE_CHARS = 4000
_MAX_ITEMS = 200
_CHOICES = {"tier": TIERS, "basis": BASES, "status": ("active", "superseded", "merged")}
_ID_LETTERS = "abcdefghjkmnpqrstuvwxyz23456789"


def new_id(moment: float) -> str:
    day = datetime.fromtimestamp(moment, UTC).strftime("%Y%m%d")
    return f"{day}-{''.join(secrets.choice(_ID_LETTERS) for _ in range(6))}"


def provenance(memory: Memory) -> dict[str, Value]:
    caller = memory.caller
    now = stamp_of(memory.now())
    stamps: dict[str, Value] = {"created": now, "updated": now}
    if caller.name:
        stamps |= {"agent": caller.name, "session": caller.session, "model": caller.model}
    if (identity := memory.identity) and memory.folder_in_wiki is None:
        branch, commit = identity.head()
        stamps |= {"host": socket.gethostname(), "folder": caller.cwd, "remote": identity.remote}
        stamps |= {"branch": branch, "commit": commit[:STAMPED_COMMIT_CHARS]}
    return {
        key: memory.redact(str(value))[:_MAX_VALUE_CHARS] for key, value in stamps.items() if value
    }


def clean_title(memory: Memory, title: str) -> str:
    title = " ".join(memory.redact(title[: 10 * MAX_TITLE_CHARS]).split())
    if not 0 < len(title) <= MAX_TITLE_CHARS:
        raise Invalid(f"A title needs from 1 to {MAX_TITLE_CHARS} characters. Change it.")
    return title


def clean_fields(
    memory: Memory, fields: Mapping[str, Value | None], filed: bool = True
) -> dict[str, Value | None]:
    """Redact header values and split lists. If `filed`, check the keys that Lorewell acts on."""
    cleaned: dict[str, Value | None] = {}
    for key, value in fields.items():
        name = key.lower()
        if memory.caller.kind == "agent" and name in (*PROVENANCE, *STANDING, "id"):
            raise Invalid(f"Lorewell stamps {name!r} itself. Leave it out.")
        if value is not None:
            if MARK in memory.redact(key):
                raise Invalid("A header key looks like a secret. Give it another name.")
            value = _shaped(memory, key, value)
        if filed and value:
            value = _checked(memory, name, value)
        cleaned[key] = value
    return cleaned


def _shaped(memory: Memory, key: str, value: Value) -> Value:
    items = [value] if isinstance(value, str) else value
    if len(items) > _MAX_ITEMS or any(len(item) > _MAX_VALUE_CHARS for item in items):
        raise Invalid(f"{key!r} is too long for a header. Put it in the body.")
    if isinstance(value, str) and key.lower() not in LIST_KEYS:
        # Seen with its key, `password: hunter2` is recognised.
        return memory.redact(f"{key}: {value}").partition(": ")[2]
    if isinstance(value, str):
        items = given_items(value)
    else:
        items = [part for item in value for part in quoted_items(item) or [item]]
    items = [memory.redact(f"{key}: {item}").partition(": ")[2].strip() for item in items]
    if key.lower() == "tags":
        items = [valid_tag(tag) for tag in Fields(tags=items).tags]
    return list(dict.fromkeys(filter(None, items)))


def _checked(memory: Memory, name: str, value: Value) -> Value:
    if name == "entities" and len(value) > MAX_ENTITIES:
        raise Invalid(f"A page can name {MAX_ENTITIES} entities at most. Keep the main ones.")
    if not isinstance(value, str):
        return value
    word = value.strip().lower()
    if name in ("expires", "check_until"):
        return expiry_text(value, memory.now())
    if name == "title":
        return clean_title(memory, value)
    if name in _CHOICES and word not in _CHOICES[name]:
        raise Invalid(f"{name} must be one of {', '.join(_CHOICES[name])}, not {value!r}.")
    if name == "priority" and word not in map(str, range(1, 11)):
        raise Invalid(f"priority must be from 1 to 10, not {value!r}.")
    if name == "pinned":
        if word not in TRUE_WORDS | FALSE_WORDS:
            raise Invalid(f"pinned must be true or false, not {value!r}.")
        return "true" if word in TRUE_WORDS else "false"
    return word if name in _CHOICES or name == "type" else value
