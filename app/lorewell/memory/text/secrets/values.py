"""Reads a value out of text, and judges how much it looks like a secret."""

from enum import IntEnum
from functools import cache, lru_cache

from lorewell.memory.text.secrets.rules import Secret, compiled, rules, words


class Look(IntEnum):
    """How much a value looks like a secret. The less its place says so, the more its look must."""

    HARMLESS = 0  # a placeholder, a type, a path, code
    WORDS = 1  # swordfish
    MIXED = 2  # hunter2!
    RANDOM = 3  # x7Kq2mVb9Lp4


_JUDGED_CHARS = 80
_SHORTEST_QUOTED = 4
_SHORTEST_BARE = 6
_SHORTEST_RANDOM = 10
_PIECE = r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])|[0-9]+"
_PRONOUNCEABLE = r"(?:[^aeiouy]{0,3}[aeiouy]{1,3}(?:[^aeiouy]{1,4}[aeiouy]{1,3})*[^aeiouy]{0,4})"
_QUOTED = r"""(\\?["'`])((?:[^\n\\]|\\.){0,500}?)\1|[“‘]([^\n”’]{0,500}+)[”’]"""
# `&`, `;` and `,` belong to a value unless the next setting or command follows them.
_BARE = (
    r"""(?>(?:[^\s"'`&;,\\<\]]|\](?!\()|\\(?![nrt"'\s])|<(?!/)"""
    r"""|[&;,](?![\s&"']|$|[\w .-]{1,30}+=))%s)"""
)
_PLACEHOLDER = (
    # A template's slot
    r"\{[{%]|#\{|%[({]|<[^>]*+>$|<[\w -]*+$|\{[\w.\[\]'\"]*+\}|%\w$|__\w+__$|@\w+@$|.*?\{\{"
    # A variable of the shell, or a pointer to a store of secrets
    r"|\$\(|.*?\$\{|\$[A-Z_][A-Z0-9_]*+(?:$|[/:.\\-])|\$\d$|%\w+%$|\$?env:|![a-z]+$|ENC[\[(]"
    # What was blanked out, or is for the reader to fill in
    r"|\[REDACTED|.{0,20}?(?:\*{3}|\.{3}|…|•{3}|[xX]{5})|(?:[a-z_-]*[_-])?[xX]{3,}$"
    r"|(?i:my|example|(?:[a-z]{2,8}[_-]){0,3}your)[_ -][A-Za-z_ -]*$"
    # What lies between two strings, when a closing quote was taken for an opening one
    r"|[,+] |\)"
)
_LOCATION = (
    r"[a-z][a-z0-9+]{1,15}://|arn:|unix:|~[/\\]|\.\.?[/\\]|/[a-zA-Z][a-z]{2,12}(?:/|$)|[A-Za-z]:\\"
    r"|[\w./-]+\.(?:pem|key|crt|pub|p12|jks|json|ya?ml|toml|txt|env|md|[jt]sx?|py|go|rs|sh)\b"
)
# A standard's name, a round number, a version, a date, ports, a duration, a colour.
_FIGURE = (
    r"[A-Z]{2,6}-\d{1,5}(?:-[A-Z]+)*|\d{1,3}(?:[_,]?000)+"
    r"|(?:[a-z-]+:)?[\^~>=v]*\d+(?:[.:]\d+)+(?:-[a-z.\d]+)?|\d{4}-\d\d-\d\d[T\d:.Z+-]*"
    r"|\d{1,5}[ -]?(?:[mnµ]?s|[hmkKM]|[kKMG]i?[bB]|px|bits?|bytes?|chars?|days?)|#[\da-fA-F]{6}"
)
_VALIDATION = r"[a-z_]+(?:\|[a-z_]+(?::[\w,]+)?)+"  # required|min:12
# A call, an attribute, an index, a literal.
_CODE = r"[$&*!@:(\[{]*[A-Za-z_]\w*+(?:(?:\??\.|::|->)[A-Za-z_]|!?[(\[<{])|[(\[{]"
_CHOSEN = (
    # With a symbol, but no package's version or ticket's number
    r"(?![\w.-]+@[\d.v]+$|[A-Za-z]{0,5}#\d+$).*[!@#$%^&*].*"
    # Words and a number
    r"|(?=.*[A-Za-z_]\d{3,4}$)[A-Za-z][a-z\d_]*+[A-Z]?[a-z\d_]*+|[a-z]+-[a-z]+-\d{2,4}"
)
_VARIABLE = r"[$&*:][A-Za-z_]+\d?"


def secret_at(text: str, start: int, quoted: Look, bare: Look) -> Secret | None:
    """The value that starts here, if it looks at least as secret as `quoted` or `bare` asks."""
    if found := compiled(_QUOTED).match(text, start):
        group = found.lastindex or 0
        is_secret = len(found[group]) >= _SHORTEST_QUOTED and look(found[group]) >= quoted
        return Secret(*found.span(group)) if is_secret else None
    if text.startswith(('"', "'"), start):  # Its end is far off, or was cut.
        start = start + 1
        bare = max(bare, Look.MIXED)
    value = _bare_value(text, start, f"{{0,{_JUDGED_CHARS}}}")
    if len(value) < _SHORTEST_BARE or look(value, may_be_code=True) < bare:
        return None
    if bare is Look.RANDOM and compiled(r"[a-z][A-Za-z_]{1,15}=[^=]").match(value):
        return None  # The next setting, which has a name of its own.
    return Secret(start, start + len(_bare_value(text, start, "*")))


@lru_cache(maxsize=256)
def look(value: str, may_be_code: bool = False) -> Look:
    value = value[:_JUDGED_CHARS]
    if compiled(_PLACEHOLDER).match(value) or compiled(_LOCATION).match(value):
        return Look.HARMLESS
    if compiled(_FIGURE).fullmatch(value):
        return Look.HARMLESS
    plain = compiled(_terms()).sub("Value", value)
    is_code = may_be_code and compiled(_CODE).match(value)
    if is_code and not any(map(str.isdigit, plain)):
        return Look.HARMLESS
    if " " not in value.replace("; ", "") and is_random(plain):
        return Look.RANDOM
    if is_code or (may_be_code and compiled(_VARIABLE).fullmatch(value)):
        return Look.HARMLESS
    parts = pieces(plain)
    if value.isascii() and words("values", "fillers", "small").issuperset(parts):
        return Look.HARMLESS
    label = compiled(_password_words())
    if compiled(_VALIDATION).fullmatch(value) or label.fullmatch(value.lower()):
        return Look.HARMLESS
    if " " in value:
        # "Password is too short" is a message; "correct horse battery staple" is not.
        is_message = not words("names", "passwords", "tokens", "doubtful").isdisjoint(parts)
        return Look.HARMLESS if is_message or label.search(value.lower()) else Look.WORDS
    if len(value) >= 16 and value.isalpha() and sum(not _is_word(part) for part in parts) > 1:
        return Look.MIXED
    return Look.MIXED if compiled(r"\d|[!@#$%^&*+=?~]").search(plain.rstrip("?")) else Look.WORDS


def is_chosen(value: str) -> bool:
    """Whether it reads as a password even where nothing says that it is one."""
    if not (8 <= len(value) <= 40 and look(value) >= Look.MIXED) or "/" in value:
        return False
    if not (compiled(r"[A-Za-z]").search(value) and compiled(r"\d").search(value)):
        return False
    has_both_cases = value != value.lower() and value != value.upper()
    is_random_word = has_both_cases and look(value) is Look.RANDOM
    return is_random_word or bool(compiled(_CHOSEN).fullmatch(value))


def is_random(value: str) -> bool:
    """Whether little of it can be read as words."""
    parts = pieces(value[:_JUDGED_CHARS])
    size = sum(map(len, parts))
    letters = [part for part in parts if not part.isdigit()]
    if len(value) < _SHORTEST_RANDOM or not letters:
        return False
    # Short names such as `cfg.db.pwd` and `v2-2024-01` are unreadable too, but come in short runs.
    runs = compiled(r"[^_./:\s(\[-]{8,}").findall(value[:_JUDGED_CHARS])
    if not any(len(pieces(run)) > 3 or len(run) >= 16 for run in runs) and size < 28:
        return False
    readable = sum(len(part) for part in letters if _is_word(part))
    # Chance spells a few words, but no name changes between letters and digits as often.
    is_choppy = any(len(run) / 3.2 < len(pieces(run)) > 5 for run in runs)
    return readable < size * (0.8 if is_choppy else 0.6)


def pieces(name: str) -> list[str]:
    """The words and numbers of `camelCase`, `snake_case` and the like, in lower case."""
    return [piece.lower() for piece in compiled(_PIECE).findall(name)]


def _is_word(piece: str) -> bool:
    return 3 <= len(piece) <= 24 and bool(compiled(_PRONOUNCEABLE).fullmatch(piece))


def _bare_value(text: str, start: int, repeats: str) -> str:
    """The unquoted value that starts here, less the punctuation of the sentence or code around."""
    found = compiled(_BARE % repeats).match(text, start)
    return found[0].rstrip(".:)]}>|").removesuffix("**") if found else ""


@cache
def _password_words() -> str:
    return "|".join(rules()["nearby"]["passwords"].split())


@cache
def _terms() -> str:
    return f"(?<![a-z0-9])(?i:{'|'.join(rules()['values']['terms'].split())})(?![0-9])"
