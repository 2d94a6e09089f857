"""Takes secrets and invisible controls out of text before it is stored."""

import re
from dataclasses import dataclass
from functools import cache, lru_cache

from lorewell_indexer.errors import Invalid

MARK = "[REDACTED:"
_ESCAPES = (
    r"\x1b(?:\[[0-?]{0,64}[ -/]{0,8}[@-~]"
    r"|[\]PX^_][^\x07\x1b\n]{0,2000}(?:\x07|\x1b\\)|[ -/]?[0-~])?"
)
_CONTROLS = r"[\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]|\r(?!\n)"
# Joiners shape emoji and Persian, so they go only from between ASCII characters.
_HIDDEN = r"(?<=[!-~])[\u00ad\u200b-\u200f\u2060\ufeff]++(?=[!-~])"
_TOKENS = (
    r"sk-(?=[\w-]{0,200}?\d)[\w-]{20,}|sk-(?:ant|proj)-[\w-]{16,}|sk-[A-Za-z]{32,}",
    r"[sr]k_(?:live|test)_\w{12,}|whsec_\w{20,}",
    r"gh[pousr]_[A-Za-z0-9]{20,}|github_pat_\w{20,}|glpat-[\w-]{16,}",
    r"xox[abeoprs]-[\w-]{10,}|xapp-\d-[\w-]{10,}|hooks\.slack\.com/services/[\w/]{20,}",
    r"(?:AKIA|ASIA)[A-Z0-9]{16}\b|AIza[\w-]{30,}|ya29\.[\w-]{20,}|GOCSPX-[\w-]{20,}",
    r"(?:npm|hf|gsk|dop_v1|shpat|lin_api)_[A-Za-z0-9]{30,}|(?:pypi|xai)-[\w-]{40,}",
    r"SG\.[\w-]{16,64}\.[\w-]{16,}|AGE-SECRET-KEY-1\w{40,}|lwt_[\w-]{30,}",
)
_SECRET_NAME = (
    r"(?:pass(?:word|wd|phrase)|[_-]pass|[_-]pwd|secret|token|credentials?"
    r"|(?:api|access|private|secret|signing|encryption|account|master|license)[_-]?key)"
)
# The secret is the first group that matched, or else the whole match.
_RULES = (
    (
        "private-key",
        r"-----BEGIN [A-Z ]{0,30}PRIVATE KEY[A-Z ]{0,10}-----"
        r"(?:(?>(?:[^-]|-(?!----)){0,20000})-----END [A-Z ]{1,50}-----"
        r"|(?>(?:\s*+[\w+/=\\]{16,}+)*))",
    ),
    ("jwt", r"(?<![\w-])eyJ[\w-]{8,}+\.[\w-]{8,}+\.[\w-]*+"),
    ("token", rf"(?<![\w-])(?:{'|'.join(_TOKENS)})"),
    ("url-password", r"://[^\s/:@]{0,200}+:([^\s/]{1,200})@(?=[\w\[])"),
    (
        "token",
        r"(?i:\bbearer|\bauthorization[\"']?: ?[\"']?(?:basic|token)) "
        r"((?=[^\s]{0,80}?[\d=])[\w.~+/=-]{12,}+)",
    ),
    (
        "secret",
        rf"(?i:{_SECRET_NAME})\\?[\"']?[ \t]{{0,8}}(?::=|=>|[:=](?![=:]))[ \t]{{0,8}}"
        r"""(?:\\?"([^"\\\n]{4,500})\\?"|'([^'\n]{4,500})'|([^\s"'`,;&]{6,500}+))""",
    ),
    ("secret", r"--(?:password|token|api-key|secret) ([^\s\"'`-][^\s\"'`]{5,500}+)"),
)
_PLACEHOLDER = re.compile(
    r"[$<{%\[(].*|\*+|x+|\.+|(?:your|my|example|dummy|changeme|redacted)[a-z_-]*", re.IGNORECASE
)
# A value that is code or prose: a call, an attribute, a plain name or a small number.
_CODE = re.compile(
    r"[\w.:]*[(\[<].*|[A-Za-z_]\w*(?:\.[A-Za-z_]\w*)+[)}\]]*|[A-Za-z_/~.-]+[)}\]:|?]*"
)


@cache
def _unprintable() -> re.Pattern[str]:
    return re.compile(f"{_ESCAPES}|{_CONTROLS}|{_HIDDEN}")


@cache
def _built_in() -> tuple[tuple[str, re.Pattern[str]], ...]:
    return tuple((kind, re.compile(pattern)) for kind, pattern in _RULES)


def printable(text: str) -> str:
    """Without terminal escapes, control characters and bidi overrides."""
    is_plain = text.isascii() and text.replace("\n", "").isprintable()
    return text if is_plain else _unprintable().sub("", text)


@dataclass(frozen=True)
class Redactor:
    custom: tuple[re.Pattern[str], ...] = ()
    allowed: tuple[re.Pattern[str], ...] = ()
    secrets: bool = True

    def __call__(self, text: str) -> str:
        text = printable(text)
        if not text or not self.secrets:
            return text
        for kind, pattern in (*(("custom", p) for p in self.custom), *_built_in()):
            text = self._without(kind, pattern, text)
        return text

    def _without(self, kind: str, pattern: re.Pattern[str], text: str) -> str:
        def replacement(found: re.Match[str]) -> str:
            group = 0 if kind == "custom" else found.lastindex or 0
            secret = found[group]
            if not secret or any(allowed.search(secret) for allowed in self.allowed):
                return found[0]
            if group and _is_harmless(kind, found, group):
                return found[0]
            start, end = found.span(group)
            return f"{text[found.start() : start]}{MARK}{kind}]{text[end : found.end()]}"

        return pattern.sub(replacement, text)


def _is_harmless(kind: str, found: re.Match[str], group: int) -> bool:
    value, lead = found[group], found.string[found.start() : found.start(group)]
    if _PLACEHOLDER.fullmatch(value):
        return True
    if kind != "secret" or lead.endswith(('"', "'")) or not _CODE.fullmatch(value):
        return False
    # In `DB_PASSWORD=swordfish` even a plain word is the secret.
    is_variable = lead.isupper() and lead.endswith("=") and " " not in lead
    is_gibberish = len(value) >= 24 and not re.search(r"[_.(/]", value)
    return not (is_gibberish or (is_variable and not re.search(r"[(\[]|^[/~]", value)))


@lru_cache(maxsize=8)
def redactor_for(patterns: tuple[str, ...], allow: tuple[str, ...], secrets: bool) -> Redactor:
    try:
        return Redactor(tuple(map(re.compile, patterns)), tuple(map(re.compile, allow)), secrets)
    except re.error as error:
        raise Invalid(
            f"{error.pattern!r} under [redaction] is not a regular expression: {error}. Correct it."
        ) from None
