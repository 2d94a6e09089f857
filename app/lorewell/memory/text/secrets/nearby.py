"""Finds a value that looks like a secret and stands near a word for one, in any wording."""

from collections.abc import Iterator
from functools import cache

from lorewell.memory.text.secrets.rules import Secret, compiled, rules, words
from lorewell.memory.text.secrets.shapes import is_public
from lorewell.memory.text.secrets.values import Look, is_chosen, look

_BEFORE = 60
_AFTER = 100  # characters of the same line
_VALUE = (
    r"(?a)(?<![\w/.@#$%^&*+!~\\-])[A-Za-z0-9][\w@#$%^&*+!~/-]{7,199}+={0,2}+(?![\w(=]|\.\w|:\S)"
)
# The answer to a command or a question: a value with no other word on its line.
_ALONE_BELOW = (
    r"""[^\n]{0,150}+(?:\n[^\n]{0,60}+){0,3}?\n[ \t]*+(?:[\w-]+ += )?["']?(\S+?)["']?\r?$"""
)
_IDENTIFIER = (
    r"[0-9a-fA-F]{8}(?:-[0-9a-fA-F]{4}){3}-[0-9a-fA-F]{12}|[0-9a-f]{7,12}|0x\w+|\w+_\d+_\w+"
)
_COMMIT = r"[0-9a-f]{40}"
_SHORTEST_ISSUED = 20


def near_mentions(text: str, lowered: str) -> Iterator[Secret]:
    if not any(hint in lowered for hint in words("nearby", "hints")):
        return
    for mention in compiled(_mentions()).finditer(lowered):
        is_password = bool(mention["password"])
        for start, end in _values_around(text, *mention.span()):
            if _is_secret(text, start, end, is_password):
                yield Secret(start, end)


def _values_around(text: str, start: int, end: int) -> Iterator[tuple[int, int]]:
    first = max(0, start - _BEFORE)
    first = max(first, text.rfind("\n", first, start) + 1)
    for value in compiled(_VALUE).finditer(text, first, end + 3 * _AFTER):
        if value.start() > end + _AFTER or "\n" in text[end : value.start()]:
            break
        yield value.span()
    below = compiled(f"(?m){_ALONE_BELOW}")
    at = end
    while (alone := below.match(text, at, end + 4 * _AFTER)) and at < end + 2 * _AFTER:
        if compiled(_VALUE).fullmatch(alone[1]):
            yield alone.span(1)
            break
        at = alone.end()


def _is_secret(text: str, start: int, end: int, is_password: bool) -> bool:
    value = text[start:end]
    if compiled(_IDENTIFIER).fullmatch(value) or is_public(text, start, end):
        return False
    if compiled(_COMMIT).fullmatch(value) and not (is_password or text[start - 1] in "\"'"):
        return False
    is_issued = len(value) >= _SHORTEST_ISSUED and look(value) is Look.RANDOM
    return (is_issued and _is_unbroken(value)) or (is_password and is_chosen(value))


def _is_unbroken(value: str) -> bool:
    """Whether it has a long, mixed run, unlike a path or a pod's name, which have short parts."""
    longest = max(compiled(r"[A-Za-z0-9+]+").findall(value), key=len)
    has_both_cases = longest != longest.lower() and longest != longest.upper()
    is_name = compiled(r"[a-z]{3,}[/_-]").match(value)
    is_mixed = any(map(str.isdigit, value)) and len(longest) >= (10 if has_both_cases else 20)
    return is_mixed and not is_name


@cache
def _mentions() -> str:
    passwords, tokens = (
        "|".join(rules()["nearby"][key].split()) for key in ("passwords", "tokens")
    )
    return f"(?:(?P<password>{passwords})|{tokens})(?![a-z/]|[_.-][a-z])"
