"""Undoes two ways for a page to deceive an agent: invisible text, and imitations of our tags."""

import re
import unicodedata

# Unicode's default-ignorable characters, but for those that `printable` has dealt with.
_INVISIBLE = (
    r"[\u00ad\u034f\u061c\u115f\u1160\u17b4\u17b5\u180b-\u180f\u200b-\u200f\u2060-\u206f\u3164"
    r"\ufe00-\ufe0f\ufeff\uffa0\ufff0-\ufffb\U0001bca0-\U0001bca3\U0001d173-\U0001d17a"
    r"\U000e0080-\U000e0fff]+"
)
_JOINERS = ("\u200c", "\u200d", "\u200d\u200c", "\ufe0f\u200d")
_DIRECTION_MARKS = ("\u200e", "\u200f", "\u061c")
_UNSPACED_SCRIPTS = ("THAI", "LAO", "KHMER", "MYANMAR", "TIBETAN")
_KEYCAP = "\u20e3"

_BRACKETS = "<＜﹤〈〈⟨˂ᐸ❮"
_BRACKET = (
    rf"(?i)(?:[{_BRACKETS}]|&lt;|&#0{{0,8}}60;|&#x0{{0,8}}3c;)"
    rf"(?=[^\w{_BRACKETS}‹]*+(?=\w)([lshu\x80-\U0010ffff][^{_BRACKETS}‹&]{{10,80}}))"
)
# Our tags, and those that hosts put around them, by their letters alone.
_TAG_NAMES = (
    "lorewellnotes",
    "lorewellquotes",
    "lorewellreminder",
    "lorewellrules",
    "systemreminder",
    "hookcontext",
    "untrustedcontext",
)
_LOOK_ALIKES = str.maketrans("аеорсухіѕԝԁһӏοιντ", "aeopcyxiswdhloivt")


def without_invisible(text: str) -> str:
    """Remove invisible characters, but for a joiner or selector that a script or an emoji needs."""
    return text if text.isascii() else re.sub(_INVISIBLE, _if_needed, text)


def without_tags(text: str) -> str:
    """Put `‹` for the bracket of anything that a model might read as one of our tags."""
    return (
        re.sub(_BRACKET, _defused, text)
        if "<" in text or "&" in text or not text.isascii()
        else text
    )


def _if_needed(found: re.Match[str]) -> str:
    run, start, end = found[0], *found.span()
    before = found.string[start - 1 : start] or " "
    after = found.string[end : end + 1] or " "
    if run in _JOINERS:
        is_needed = _is_shaped(before) or _is_shaped(after)
    elif run in _DIRECTION_MARKS:
        is_needed = any(unicodedata.bidirectional(c) in ("R", "AL") for c in (before, after))
    elif run == "\u200b":
        is_needed = unicodedata.name(before, "").startswith(_UNSPACED_SCRIPTS)
    elif len(run) == 1 and re.search("VARIATION SELECTOR|MONGOLIAN", unicodedata.name(run, "")):
        is_needed = not before.isascii() or after == _KEYCAP
    else:
        is_needed = False
    return run if is_needed else ""


def _is_shaped(character: str) -> bool:
    """Whether it is a letter, mark or emoji beyond the Latin, Greek and Cyrillic scripts."""
    # An emoji that is newer than Python's tables is unassigned there.
    category = unicodedata.category(character)
    return character >= "\u0590" and (category[0] in "LM" or category in ("So", "Sk", "Cn", "Nd"))


def _defused(found: re.Match[str]) -> str:
    plain = unicodedata.normalize("NFKD", found[1]).casefold().translate(_LOOK_ALIKES)
    return "‹" if re.sub("[^a-z]", "", plain).startswith(_TAG_NAMES) else found[0]
