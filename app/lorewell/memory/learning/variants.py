"""Tells a command that does the same thing in another way from one that does something else."""

import re
from difflib import SequenceMatcher

from lorewell.memory.learning import phrases
from lorewell.memory.sessions.markup import code

_MAX_CHANGED_WORDS = 3
_RESPELLED = 0.55
_WORD = re.compile(r"""(?:"[^"]*"|'[^']*'|\S)+""")


def change_between(failed: str, worked: str, error: str, is_swap: bool = False) -> str:
    """Put the difference into words, or return nothing if the second is no variant of the first.

    `is_swap` is for the one step that changed in a pipeline, which need keep no word.
    """
    old, new = _WORD.findall(failed), _WORD.findall(worked)
    if ({*new} - {*old}) & (phrases.words("bypasses") | phrases.words("probes")):
        return ""
    for word in old if old[0] == new[0] else ():
        if word in error and word not in new and word in map(_unquoted, new):
            return f"with {code(word)} in quotes"
    opcodes = SequenceMatcher(None, old, new).get_opcodes()
    edits = [(i == 0, old[i:j], new[k:m]) for action, i, j, k, m in opcodes if action != "equal"]
    removed = [word for _, lost, _ in edits for word in lost]
    added = [word for _, _, gained in edits for word in gained]
    if max(len(removed), len(added)) > _MAX_CHANGED_WORDS or (removed == old and not is_swap):
        return ""
    has_new_start = bool(edits) and edits[0][0]
    if not edits or not all(
        _is_other_program(lost, gained)
        if is_start
        else _is_other_option(lost, gained, error, has_new_start)
        for is_start, lost, gained in edits
    ):
        return ""
    lost_text, gained_text = code(" ".join(removed)), code(" ".join(added))
    if removed and added:
        return f"with {gained_text} in place of {lost_text}"
    return f"without {lost_text}" if removed else f"with {gained_text}"


def _is_other_program(lost: list[str], gained: list[str]) -> bool:
    """A wrapper or a variable comes or goes, or one program stands in for another."""
    return not lost or len(gained) <= 1 or (len(lost) == 1 and len(gained) == 2)


def _is_other_option(lost: list[str], gained: list[str], error: str, has_new_start: bool) -> bool:
    """An option is added, the one that the error names is changed, or a misspelling is mended."""
    gains_options = not gained or gained[0].startswith("-")
    if not lost:
        return gains_options
    name = re.escape(lost[0].lstrip("-").partition("=")[0])
    is_named = bool(name and re.search(rf"(?<![\w/]){name}(?![\w/])", error))
    if lost[0].startswith("-"):
        return (is_named or has_new_start) and gains_options and len(gained) in (0, len(lost))
    is_close = len(gained) == 1 and SequenceMatcher(None, lost[0], gained[0]).ratio() >= _RESPELLED
    return is_named and is_close and len(lost) == 1 and not re.search("[/.]", lost[0])


def _unquoted(word: str) -> str:
    return re.sub("[\"']", "", word)
