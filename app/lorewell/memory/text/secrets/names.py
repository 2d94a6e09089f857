"""Finds values whose name says that they are secret, in settings, code, tables and prose."""

from collections.abc import Iterator
from enum import Enum, auto
from functools import cache, lru_cache

from lorewell.memory.text.secrets.rules import Secret, compiled, rules, words
from lorewell.memory.text.secrets.values import Look, look, pieces, secret_at

WORDS, MIXED, RANDOM = Look.WORDS, Look.MIXED, Look.RANDOM


class Meaning(Enum):
    PASSWORD = auto()
    TOKEN = auto()
    DOUBTFUL = auto()


_NAME_CHARS = 60
_NAME_LETTERS = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-"
_MAX_COLUMNS = 30


def named(text: str, lowered: str) -> Iterator[Secret]:
    """Values that follow their name."""
    at = 0
    while hint := compiled(_hints()).search(lowered, at):
        at = hint.end()
        before = text[max(0, hint.start() - _NAME_CHARS) : hint.start()]
        lead = before.rstrip(_NAME_LETTERS)
        name = before[len(lead) :] + text[hint.start() : at]
        is_argument = lead.endswith(" ") and text.startswith("=", at)
        meaning = meaning_of(name, "" if is_argument else _word_before(lead))
        is_test_result = name == "PASS" and not text.startswith("=", at)
        if meaning is None or is_test_result or lead.endswith("[REDACTED:"):
            continue
        if secret := _value_after(text, at, lead, name, meaning):
            at = secret.end
            yield secret


def in_columns(text: str, lowered: str) -> Iterator[Secret]:
    """Values under their name, in a Markdown, SQL or CSV table."""
    if "\n" not in text or not compiled("pass|secret|token|key").search(lowered):
        return
    at, bar, width, columns = 0, "", 0, dict[int, Look]()
    for line in text.splitlines(keepends=True):
        if columns and line.count(bar) == width:
            yield from _cells(line.split(bar), at, columns)
        elif line.strip("-+=|: \r\n") or not line.strip():
            bar = "|" if "|" in line else ","
            width = line.count(bar)
            is_header = 0 < width < _MAX_COLUMNS and (bar == "|" or ", " not in line)
            columns = _secret_columns(line.split(bar)) if is_header else {}
        at += len(line)


@lru_cache(maxsize=1024)
def meaning_of(name: str, earlier: str = "") -> Meaning | None:
    """What a name says of its value. `earlier` is the word before it."""
    parts = [part for part in pieces(name) if not part.isdigit()]
    while len(parts) > 1 and parts[-1] in words("names", "qualifiers"):
        parts.pop()
    if not parts or parts[-1] in words("names", "harmless_after"):
        return None
    *_, previous, last = ["", *pieces(earlier), *parts]
    if last.endswith(tuple(words("names", "passwords"))):
        return Meaning.PASSWORD
    if last in words("names", "short_passwords"):
        if parts != ["pass"]:
            return Meaning.PASSWORD
        return Meaning.DOUBTFUL if earlier.isalpha() else Meaning.TOKEN  # "All checks pass:"
    if last in ("key", "keys") and previous in words("names", "harmless_keys"):
        return None
    if last in ("token", "secret") and previous in words("names", "harmless_tokens"):
        return None
    kind_of_key = previous if last == "key" else last.removesuffix("key")
    if last.endswith("key") and kind_of_key in words("names", "secret_keys"):
        return Meaning.TOKEN
    if last.endswith(tuple(words("names", "tokens"))):
        return Meaning.TOKEN
    is_mentioned = not words("names", "passwords", "tokens").isdisjoint(parts) or "key" in parts
    return Meaning.DOUBTFUL if is_mentioned or last in words("names", "doubtful") else None


def _word_before(lead: str) -> str:
    """For names of two words, such as "API key" and `public.key`."""
    line = lead.rpartition("\n")[2]
    return line[:-1].rpartition(" ")[2] if line.endswith((" ", ".")) else ""


def _value_after(text: str, at: int, lead: str, name: str, meaning: Meaning) -> Secret | None:
    for rule in rules()["links"]:
        if not (link := compiled(rule["pattern"]).match(text, at)):
            continue
        quoted, bare = Look[rule["quoted"].upper()], Look[rule["bare"].upper()]
        if name.endswith("_AUTH") and link[0] == "=":  # REDISCLI_AUTH=X
            quoted = bare = MIXED
        elif meaning is Meaning.DOUBTFUL:
            quoted = bare = RANDOM
        elif _takes_plain_words(text, link.end(), lead, name, link[0], meaning):
            quoted = bare = WORDS
        elif rule.get("prose") and meaning is Meaning.TOKEN and "_" not in name:
            quoted = bare = RANDOM
        if secret := secret_at(text, link.end(), quoted, bare):
            return secret
    return None


def _takes_plain_words(
    text: str, start: int, lead: str, name: str, link: str, meaning: Meaning
) -> bool:
    """Whether a bare word here is the secret, and not a variable or the rest of a sentence."""
    if name.startswith("-"):
        return link == "=" or (link == " " and name.startswith("--"))
    if link == "=" and name.isupper():
        return True
    if meaning is not Meaning.PASSWORD:
        return False
    if link == " ":  # SQL
        return text.startswith("'", start) and (name.isupper() or lead.endswith("with "))
    word = compiled(r"([a-z-]{1,80}+)(?:(;)|[ \t\r]*+(?:\n|$))").match(text, start)
    if not word or meaning_of(word[1]):
        return False
    opens_line = not lead.rpartition("\n")[2].strip(" \t-*")
    is_setting = opens_line and not word[2] and link.strip(" \t*") in (":", "=")
    return is_setting or (link == "=" and lead.endswith((";", " ", ".")))


def _secret_columns(cells: list[str]) -> dict[int, Look]:
    names = [cell.strip(' \t\r\n*`"') for cell in cells]
    if not all(compiled(r"[A-Za-z_ #/()-]{0,40}").fullmatch(name) for name in names):
        return {}
    meanings = {at: meaning_of(name) for at, name in enumerate(names) if name.count(" ") < 3}
    return {
        at: MIXED if meaning is Meaning.PASSWORD else RANDOM
        for at, meaning in meanings.items()
        if meaning in (Meaning.PASSWORD, Meaning.TOKEN)
    }


def _cells(cells: list[str], at: int, columns: dict[int, Look]) -> Iterator[Secret]:
    for number, cell in enumerate(cells):
        value = cell.strip(' \t\r\n`"')
        if number in columns and len(value) >= 6 and look(value, True) >= columns[number]:
            start = at + cell.index(value)
            yield Secret(start, start + len(value))
        at += len(cell) + 1


@cache
def _hints() -> str:
    """Matches from a hint to the end of the name that holds it."""
    return f"(?:{'|'.join(sorted(words('names', 'hints')))})[a-z0-9_-]{{0,{_NAME_CHARS}}}+"
