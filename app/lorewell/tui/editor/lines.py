"""Converts between a file's exact text and the plain lines that an editor can hold."""

from collections import defaultdict, deque

from lorewell.memory.text.redaction import printable

# The editor would break a line at each of these.
_SEPARATORS = dict.fromkeys(map(ord, "\r\v\f\x1c\x1d\x1e\x85\u2028\u2029"), " ")


def shown(text: str) -> str:
    return "\n".join(map(_shown_line, text.split("\n")))


def written(original: str, edited: str) -> str:
    """The text to save. Untouched lines keep their bytes; new ones end as the first line does."""
    bom = "\ufeff" if original.startswith("\ufeff") else ""
    old = original.removeprefix(bom).split("\n")
    new = edited.split("\n")
    end = "\r" if len(old) > 1 and old[0].endswith("\r") else ""
    seen = [_shown_line(line) for line in old]
    shortest = min(len(old), len(new))
    head = next((n for n in range(shortest - 1) if seen[n] != new[n]), shortest - 1)
    tail = next((n for n in range(shortest - head) if seen[~n] != new[~n]), shortest - head)
    unused: dict[str, deque[str]] = defaultdict(deque)
    for number in range(head, len(old) - max(tail, 1)):
        unused[seen[number]].append(old[number])
    middle = [
        unused[line].popleft() if unused[line] else line + end
        for line in new[head : len(new) - max(tail, 1)]
    ]
    return bom + "\n".join(old[:head] + middle + (old[len(old) - tail :] if tail else new[-1:]))


def _shown_line(line: str) -> str:
    return printable(line.removeprefix("\ufeff").removesuffix("\r").translate(_SEPARATORS))
