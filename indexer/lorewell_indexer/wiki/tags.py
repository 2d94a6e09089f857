"""Tags as Obsidian takes them: no spaces or punctuation, more than digits, nested by `/`."""

import re

_NOT_IN_TAGS = (
    r"""\s\0-\x1f!"#$%&'()+*,.:;<=>?@\[\\\]^`{|}~\u2000-\u200c\u200e-\u206f、。，：；！？（）「」"""
)
TAG_CHARACTER = f"[^{_NOT_IN_TAGS}]"


def valid_tag(tag: str) -> str:
    """The nearest tag that Obsidian accepts. Empty if nothing of it can be kept."""
    tag = re.sub(r"(?<=\w)\+\+", "pp", re.sub(r"(?<=\b[A-Za-z])#", "-sharp", tag))
    tag = "-".join(re.findall(f"{TAG_CHARACTER}+", re.sub("['’]", "", tag)))
    return f"_{tag}" if tag.isdecimal() else tag


def with_parents(tag: str) -> list[str]:
    """A nested tag and its parents: `a/b` gives `a` and `a/b`."""
    parts = tag.split("/", 10)
    return ["/".join(parts[:count]) for count in range(1, len(parts) + 1)]
