"""Finds values whose name says that they are secret, in settings, code, tables and prose."""

from collections.abc import Iterator
from enum import Enum, auto
from functools import cache, lru_cache

from lorewell.memory.text.secrets.rules import Secret, compiled, rules, words
from lorewell.memory.text.secrets.values import Look, look, pieces, secret_at

WORDS = Look.WORDS
MIXED = Look.MIXED
RANDOM = Look.RANDOM


class Meaning(Enum):
    PASSWORD = auto()
    TOKEN = auto()
    DOUBTFUL = auto()


_NAME_CHARS = 60
_NAME_LETTERS = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-"
_MAX_COLUMNS = 30
_PHRASE = (
    r"(?m)\**(?: ?[:=]\** ?| is:? )((?:[a-z]{2,12} ){3,23}[a-z]{2,12})(?=[.,]? *\r?$|[.,] | +#)"
)
# What a plain `key` is as a rule: a UUID, a GPG key's id, a row's columns, or words with a number.
_ID = r"[0-9a-f]{8}-[0-9a-f-]{27}|[0-9A-F]{16}|\(.*|(?:[A-Za-z][a-z]+[_:/.-]){2}.*|[a-z]{3,}[:/-].*"
_PHRASES = ("phrase", "mnemonic", "seed")
_SEED_WORDS = 12


def named(text: str, lowered: str) -> Iterator[Secret]:
    """Find the secrets that follow their name."""
    at = 0
    while hint := compiled(_hints()).search(lowered, at):
        at = hint.end()
        before = text[max(0, hint.start() - _NAME_CHARS) : hint.start()]
        lead = before.rstrip(_NAME_LETTERS)
        name = before[len(lead) :] + text[hint.start() : at]
        is_argument = lead.endswith(" ") and text.startswith("=", at)
        meaning = meaning_of(name, "" if is_argument else _word_before(lead))
        is_command = name == "passwd" and lead.endswith(("sudo ", "$ "))
        is_field = lead.endswith("=") and text.startswith(" ", at)  # -field=password PATH
        is_test_result = name == "PASS" and not text.startswith("=", at)
        is_place = "arn:" in before.rpartition(" ")[2]
        is_other_use = is_command or is_field or is_test_result or is_place
        if meaning is None or is_other_use or lead.endswith("[REDACTED:"):
            continue
        phrase = _phrase_after(text, at, name) if meaning is Meaning.PASSWORD else None
        if secret := phrase or _value_after(text, at, lead, name, meaning):
            at = secret.end
            yield secret


def in_columns(text: str, lowered: str) -> Iterator[Secret]:
    """Find the secrets under their column's name, in a Markdown, SQL or CSV table."""
    if "\n" not in text or not compiled("pass|secret|token|key").search(lowered):
        return
    at = 0
    bar = ""
    width = 0
    columns = dict[int, Look]()
    for line in text.splitlines(keepends=True):
        if columns and line.count(bar) == width:
            yield from _cells(line.split(bar), at, columns)
        elif line.strip("-+=|: \r\n") or not line.strip():
            bar = next((bar for bar in "|\t" if bar in line), ",")
            width = line.count(bar)
            is_header = 0 < width < _MAX_COLUMNS and (bar != "," or ", " not in line)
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
    if last.endswith(tuple(words("names", "passwords"))) and previous != "no":
        return Meaning.PASSWORD
    if last == "phrase" and previous in words("names", "secret_phrases"):
        return Meaning.PASSWORD
    if last in words("names", "short_passwords"):
        if parts != ["pass"]:
            return Meaning.PASSWORD
        return Meaning.DOUBTFUL if earlier.isalpha() else Meaning.TOKEN  # "All checks pass:"
    if "public" in parts and "key" in parts:
        return None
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
    """The word before a name, for names of two words such as "API key" and `public.key`."""
    line = lead.rpartition("\n")[2]
    return line[:-1].rpartition(" ")[2] if line.endswith((" ", ".")) else ""


def _value_after(text: str, at: int, lead: str, name: str, meaning: Meaning) -> Secret | None:
    for rule in rules()["links"]:
        if not (link := compiled(rule["pattern"]).match(text, at)):
            continue
        quoted = Look[rule["quoted"].upper()]
        bare = Look[rule["bare"].upper()]
        if name.endswith("_AUTH") and link[0] == "=":  # REDISCLI_AUTH=X
            quoted = bare = MIXED
        elif meaning is Meaning.DOUBTFUL:
            quoted = bare = RANDOM
        elif _takes_plain_words(text, link.end(), lead, name, link[0], meaning):
            quoted = bare = WORDS
        elif rule.get("prose") and meaning is Meaning.TOKEN and "_" not in name:
            quoted = bare = RANDOM
        if secret := secret_at(text, link.end(), quoted, bare):
            names_a_thing = compiled(_ID).fullmatch(text, secret.start, secret.end)
            is_plain_key = name.lower() in ("key", "signingkey")
            return None if names_a_thing and is_plain_key else secret
    return None


def _phrase_after(text: str, at: int, name: str) -> Secret | None:
    """Find an unquoted secret of several words: a passphrase, wallet seed or app password."""
    if not (found := compiled(_PHRASE).match(text, at)):
        return None
    parts = found[1].split()
    is_grouped = len(parts) == 4 and all(len(part) == 4 for part in parts)
    is_sentence = len(parts) < _SEED_WORDS and not words("values", "fillers", "small").isdisjoint(
        parts
    )
    # In a shell, the words after `PASSWORD=x` are a command.
    is_command = "= " not in found[0] and "=" in found[0] and not name.lower().endswith(_PHRASES)
    return Secret(*found.span(1)) if is_grouped or not (is_sentence or is_command) else None


def _takes_plain_words(
    text: str, start: int, lead: str, name: str, link: str, meaning: Meaning
) -> bool:
    """Whether a bare word here is the secret, and not a variable or the rest of a sentence."""
    if name.startswith("-"):
        return link == "=" or (link == " " and (name.startswith("--") or "store" in name))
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
    """A pattern that matches from a hint to the end of the name that holds it."""
    return f"(?:{'|'.join(sorted(words('names', 'hints')))})[a-z0-9_-]{{0,{_NAME_CHARS}}}+"
