"""Takes secrets, private sections and invisible controls out of text before it is stored."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache

from lorewell.memory.text.secrets import commands, names, nearby, shapes
from lorewell.memory.text.secrets.rules import Secret, compiled
from lorewell_indexer.errors import Invalid
from lorewell_indexer.wiki.private import without_private

MARK = "[REDACTED:"
_ESCAPES = (
    r"\x1b(?:\[[0-?]{0,64}[ -/]{0,8}[@-~]"
    r"|[\]PX^_][^\x07\x1b\n]{0,2000}(?:\x07|\x1b\\)|[ -/]?[0-~])?"
)
_CONTROLS = r"[\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]|\r(?!\n)"
# Tag characters spell ASCII that nobody sees. Their one use is in three flags.
_TAG_CHARACTERS = r"\U0001f3f4?[\U000e0000-\U000e007f]+"
_FLAGS = tuple(
    "\U0001f3f4" + "".join(chr(0xE0000 + ord(letter)) for letter in region) + "\U000e007f"
    for region in ("gbeng", "gbsct", "gbwls")
)
# Joiners shape emoji and Persian, so they go only from between ASCII characters.
_HIDDEN = r"(?<=[!-~])[\u00ad\u200b-\u200f\u2060-\u2064\ufeff]++(?=[!-~])"
_MARKS = r"\[REDACTED:([a-z-]{1,20})\]"
# Where two find the same secret, the earlier one names its kind.
_FINDERS = (
    shapes.prefixed,
    shapes.shaped,
    names.named,
    names.in_columns,
    commands.in_commands,
    shapes.unlabelled,
    nearby.near_mentions,
)
_MAX_PASSES = 5


def printable(text: str) -> str:
    """Remove terminal escapes, control characters, tag characters and bidi overrides."""
    if text.replace("\n", "").isprintable():
        return text
    text = compiled(f"{_ESCAPES}|{_CONTROLS}").sub("", text)
    if text.isascii():
        return text
    return compiled(_HIDDEN).sub("", compiled(_TAG_CHARACTERS).sub(_flag_alone, text))


def _flag_alone(found: re.Match[str]) -> str:
    return next(filter(found[0].startswith, (*_FLAGS, "\U0001f3f4")), "")


@dataclass(frozen=True)
class Redactor:
    """Removes secrets and private sections from text. The latter go even if `secrets` is off."""

    custom: tuple[re.Pattern[str], ...] = ()
    allowed: tuple[re.Pattern[str], ...] = ()
    secrets: bool = True
    private: bool = True

    def __call__(self, text: str, replaces: str = "") -> str:
        """Redact text. Private sections stay if it `replaces` a person's page that has some."""
        text = printable(text)
        if self.private and without_private(replaces) == replaces:
            text = without_private(text)
        if not text or not self.secrets:
            return text
        # A mark can bring a name and a value together, and a second call must find nothing.
        for _ in range(_MAX_PASSES):
            found = [secret for secret in self._found(text) if not self._allows(text, secret)]
            if not found or (marked := _marked(text, found)) == text:
                break
            text = marked
        return text

    def _found(self, text: str) -> Iterator[Secret]:
        for pattern in self.custom:
            yield from (Secret(*found.span(), "custom") for found in pattern.finditer(text))
        lowered = text.replace("İ", "I").lower()  # The one letter that would change the offsets.
        for finder in _FINDERS:
            yield from finder(text, lowered)

    def _allows(self, text: str, secret: Secret) -> bool:
        value = text[secret.start : secret.end]
        return not value or any(allowed.search(value) for allowed in self.allowed)


def _marked(text: str, secrets: list[Secret]) -> str:
    """Replace each secret by a mark. Those that overlap each other, or a mark, become one."""
    marks = [Secret(*found.span(), found[1]) for found in compiled(_MARKS).finditer(text)]
    kept = []
    at = 0
    for secret in sorted([*marks, *secrets], key=lambda secret: secret.start):
        if secret.start >= at:
            kept += [text[at : secret.start], f"{MARK}{secret.kind}]"]
        at = max(at, secret.end)
    return "".join([*kept, text[at:]])


@lru_cache(maxsize=8)
def redactor_for(
    patterns: tuple[str, ...], allow: tuple[str, ...], secrets: bool, private: bool = True
) -> Redactor:
    try:
        custom = tuple(map(re.compile, patterns))
        allowed = tuple(map(re.compile, allow))
        return Redactor(custom, allowed, secrets, private)
    except re.error as error:
        raise Invalid(
            f"{error.pattern!r} under [redaction] is not a regular expression: {error}. Correct it."
        ) from None
