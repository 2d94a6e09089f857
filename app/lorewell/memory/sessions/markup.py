"""Escapes captured text so that Markdown does not read it as markup."""

import re
from collections.abc import Iterable

_MARKUP = re.compile(r"(?<!\\)(?=<[A-Za-z/!?])|(?<=\[)(?=\[)|(?<=\])(?=\()|(?<=%)(?=%)")
_CODE_OR_PROSE = re.compile(r"(`[^`\n]*+`)|[^`]+")


def relative(path: str, root: str) -> str:
    return path.removeprefix(root.rstrip("/") + "/") if root else path


def some(items: Iterable[str], most: int) -> str:
    every = list(items)
    return ", ".join(every[:most]) + (f" and {len(every) - most} more" if every[most:] else "")


def code(text: str) -> str:
    fence = "`" * (1 + max(map(len, re.findall("`+", text)), default=0))
    return f"{fence} {text} {fence}" if "`" in text else f"`{text}`"


def quotation(text: str) -> str:
    """Format text as a block quote, so that its headings and open fences cannot affect the page."""
    lines = []
    fenced = False
    for line in text.splitlines():
        fenced ^= line.lstrip().startswith("```")
        lines.append(f"> {line if fenced else inert(line)}".rstrip())
    return "\n".join(lines)


def unlinked(text: str) -> str:
    """Break up link syntax in text for a header, where a link counts and cannot be escaped."""
    return re.sub(r"\[{2,}+|\]{2,}+", "", text).replace("](", "] (")


def inert(text: str) -> str:
    """Escape the links and HTML outside code, as they were not written for this wiki."""
    return _CODE_OR_PROSE.sub(lambda part: part[1] or _MARKUP.sub(r"\\", part[0]), text)
