"""Reads a command's output: whether it shows a failure, and the lines that say which."""

import itertools
import re

from lorewell.memory.sessions.shell_commands import hides_status, is_filter
from lorewell.memory.text import shell

_ERROR = re.compile(
    r"(?i:^\W{0,8}(?:error|fatal|panic|exception)\b[:\[ ]|: (?:fatal )?error\b|command not found"
    r"|no such file or directory|permission denied|connection refused|segmentation fault"
    r"|operation not permitted|no matches found|(?:illegal|invalid|unknown|unrecognized) option"
    r"|\b[1-9]\d{0,5} (?:failed|failing|errors?)\b)"
    r"|[a-z](?:Error|Exception):|^Traceback \(|\bERR[!_]|\bFAIL(?:ED)?\b|\*\*\* \[|\bpanicked at\b"
)
_ERROR_HINT = re.compile(r"error[:\[]|Error:|ERR|FAIL|fatal:")
# Lines that report a failure without saying which.
_SUMMARY = re.compile(
    r"^Traceback \(|\*\*\* \[|^FAIL$"
    r"|(?i:\bexit(?:ed with)? (?:code|status)|\d (?:failed|failing|errors?)\b)"
)
_PASSED = re.compile(r"(?i)\b0 (?:fail|errors?)|\b\d+ pass(?:ed|ing)?\b|^ok\b|all checks passed")
_FAILED = re.compile(r"(?i:\b[1-9]\d{0,5} (?:fail|error))|\bFAIL")
_NUMBER = re.compile(r"\b\d[\d.]*(?:m?s)?\b")
_MAX_SCANNED_CHARS = 500_000
_MAX_LINE_CHARS = 400
_EXCERPT_LINES = 6


def failed_unseen(command: str, output: str) -> bool:
    """Whether a command that ended with status 0 shows a failure all the same."""
    if not hides_status(command):
        return False
    # Tests that pass may well log errors on the way.
    ending = "\n".join(_lines(output)[-8:])
    has_passed = any(map(_PASSED.search, ending.splitlines())) and not _FAILED.search(ending)
    return not has_passed and looks_failed(command, output)


def abridged(output: str, most: int) -> str:
    """Shorten output to whole lines from the start and end, and a few error lines between."""
    if len(output) <= most:
        return output
    head = output[: most // 4]
    tail = output[-most // 2 :]
    middle = output[len(head) : -len(tail)][-_MAX_SCANNED_CHARS:]
    telling = []
    for hint in itertools.islice(_ERROR_HINT.finditer(middle), _EXCERPT_LINES):
        start = middle.rfind("\n", 0, hint.start()) + 1
        end = middle.find("\n", hint.end())
        telling += [middle[start:end]] if start and 0 < end - start <= _MAX_LINE_CHARS else []
    last = tail.partition("\n")[2] or tail.partition(" ")[2]
    return "\n".join([head.rpartition("\n")[0], *telling, last])


def looks_failed(command: str, output: str) -> bool:
    """Guess from its output whether a command failed, for hosts that give no exit status."""
    steps = shell.steps(command)
    lines = _lines(output)
    if all(map(is_filter, steps)):
        own = (*(f"{step.program}: " for step in steps), "fatal: ")
        return any(line.startswith(own) and _ERROR.search(line) for line in lines[-3:])
    return any(map(_ERROR.search, lines[-30:]))


def error_excerpt(output: str) -> str:
    """The lines that say what went wrong, or else the last ones."""
    lines = [line for line in _lines(output) if not re.fullmatch(r"(?i)exit code:? \d+", line)]
    telling = list(dict.fromkeys(line for line in lines if _ERROR.search(line)))
    half = _EXCERPT_LINES // 2
    if len(lines) > _EXCERPT_LINES and telling:
        lines = list(dict.fromkeys([*telling[:half], *telling[-half:], lines[-1]]))
        return "\n".join(lines)
    return "\n".join(lines[-_EXCERPT_LINES:])


def causes(error: str) -> list[str]:
    """The lines of an error that name what failed, unlike "2 failed"."""
    return [line for line in _lines(error) if _ERROR.search(line) and not _SUMMARY.search(line)]


def fails_alike(error: str, earlier: str) -> bool:
    """Whether an earlier error has every cause of this one. Times and line numbers may differ."""
    own, known = ({_NUMBER.sub("", line) for line in causes(text)} for text in (error, earlier))
    return bool(own) and own <= known


def steady_part(line: str) -> str:
    """The longest stretch of an error's line that the next run would print the same."""
    return max(_NUMBER.split(line), key=len)


def telling_line(error: str) -> str:
    """The one line of an error that says most."""
    lines = _lines(error)
    return next(iter(causes(error) or list(filter(_ERROR.search, lines)) or lines), "")


def _lines(output: str) -> list[str]:
    return [line.strip()[:_MAX_LINE_CHARS] for line in output.splitlines() if line.strip()]
