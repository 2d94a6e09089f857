"""Finds secrets that show what they are: vendors' tokens, keys, and passwords in addresses."""

from collections.abc import Iterator
from functools import cache

from lorewell.memory.text.secrets.rules import Secret, compiled, rules, words
from lorewell.memory.text.secrets.values import Look, is_random, look, pieces

_LONG_WORD = r"(?a)(?:\\[nt]|%3D|%20|(?<![\w-]))(\w[\w.~-]{18,}+)"
_SHORTEST_TAIL = 16
_FEWEST_LETTERS = 4
# Unlike the rest of `npm_config_registry`: a long run, a long number, or digits among both cases.
_NO_NAME = r"[A-Za-z0-9]{20}|.{0,40}?\d{8}|(?=.{0,40}?\d)(?=.{0,40}?[a-z]).{0,40}?[A-Z]"
# A word by itself: not a part of a path, an address or a digest such as `h1:…`.
_LONE_WORD = r"""(?a)(?<![^\s"'`=(\[>*])[\w+-][\w.~+/-]{31,}+={0,2}+"""
_NAMED_RUN = r"[a-z]{2,8}_[a-z0-9]{40,}|[A-Za-z0-9]{12,24}\.[a-f0-9]{64}"
_PARAMETER = r"[?&][\w-]+=$"
_LONGEST_TOKEN = 1000
_ENCODED_LINES = r"[\w+/]{60}\r?\n[ \t]{0,20}+[\w+/=]{2,}+(?:\r?\n|$)"


def shaped(text: str, lowered: str) -> Iterator[Secret]:
    """Find the matches of the patterns under `shapes` in rules.toml."""
    for hints, shape in _shapes():
        if not any(hint in lowered for hint in hints):
            continue
        for found in compiled(shape["pattern"]).finditer(text):
            group = found.lastindex or 0
            if "least" not in shape or look(found[group]) >= Look[shape["least"].upper()]:
                yield Secret(*found.span(group), shape["kind"])


def prefixed(text: str, lowered: str) -> Iterator[Secret]:
    """Find the tokens that start with a vendor's prefix."""
    for found in compiled(_LONG_WORD).finditer(text):
        word = found[1].rstrip(".")
        start = 0
        # A token may hold dots, or come after one.
        for part in word.split(".", 3):
            if _is_token(word[start:]):
                yield Secret(found.start(1) + start, found.start(1) + len(word), "token")
                break
            start += len(part) + 1


def unlabelled(text: str, lowered: str) -> Iterator[Secret]:
    """Find long random words, since no list of vendors is ever complete."""
    for found in compiled(_LONE_WORD).finditer(text):
        word = found[0].rstrip(".")
        start = found.start()
        end = start + len(word)
        if len(word) <= _LONGEST_TOKEN and _is_gibberish(word) and not is_public(text, start, end):
            yield Secret(start, end, "token")


def _is_token(word: str) -> bool:
    if not word.startswith(_prefixes()):
        return False
    tail = word.removeprefix(next(filter(word.startswith, _prefixes())))
    if len(set(tail)) < _FEWEST_LETTERS:  # ghp_xxxx…
        return False
    return len(tail) >= _SHORTEST_TAIL and bool(compiled(_NO_NAME).match(tail) or is_random(tail))


def _is_gibberish(word: str) -> bool:
    """Whether a word is random, in both cases or after a short name. Commits and UUIDs are not."""
    start = word[:80]
    if compiled(_NAMED_RUN).fullmatch(word):
        return is_random(word)
    if min(sum(map(str.islower, start)), sum(map(str.isupper, start))) < 5:
        return False
    longest = max(compiled(r"[A-Za-z0-9+]+").findall(start), key=len)
    is_path = "/" in word and compiled(r"[a-z.-]{3,}/|.*\.[a-z]{1,4}$").match(word)
    if len(longest) < 12 or is_path or look(word) is not Look.RANDOM:
        return False
    return is_random(longest) and len(longest) < 3.5 * len(pieces(longest))


def is_public(text: str, start: int, end: int) -> bool:
    if text.startswith(tuple(words("tokens", "public_prefixes")), start):
        return not text.startswith("eyJrIjoi", start)  # Grafana's keys are JSON in base64 too.
    before = text[max(0, start - 40) : start]
    if compiled(_PARAMETER).search(before):
        return True  # Addresses are full of ids. A secret in one goes by its name.
    label = before.rpartition("\n")[2].rpartition(", ")[2]  # An earlier argument is no label.
    if not words("tokens", "public_words").isdisjoint(pieces(label)[-3:]):
        return True
    # A line among others of its kind belongs to a certificate or a file.
    is_line = not before.rpartition("\n")[2].strip()
    return is_line and bool(compiled(_ENCODED_LINES).search(text, max(0, start - 90), end + 110))


@cache
def _prefixes() -> tuple[str, ...]:
    return tuple(sorted(words("tokens", "prefixes"), key=len, reverse=True))


@cache
def _shapes() -> list[tuple[list[str], dict[str, str]]]:
    return [(shape["hints"].split(), shape) for shape in rules()["shapes"]]
