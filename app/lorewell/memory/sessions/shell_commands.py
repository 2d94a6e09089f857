"""Reads what a shell command did from its words and its output. Nothing is run."""

import itertools
import re

_MAX_COMMAND_CHARS = 20_000
_READERS = frozenset(("cat", "sed", "head", "tail", "less", "more", "nl", "bat", "awk"))
# What these print is other text, so an error in it is not theirs.
_QUOTERS = _READERS | {"grep", "rg", "ag", "ls", "find", "echo", "cd", "diff", "wc", "lorewell"}
_QUOTERS |= {"gh", "jq", "tee", "sort", "uniq", "cut", "true"}
_GIT_QUOTERS = frozenset(("log", "show", "diff", "grep", "blame"))
_COMMITTERS = frozenset(("commit", "cherry-pick", "revert"))
_WORD = re.compile(r"""[^\s"'`;|&<>()=,]+""")
_QUOTED = re.compile(r""""([^"\n]*+)"|'([^'\n]*+)'""")
_STEP_END = re.compile(r"[;|&\n]+")
_REDIRECT = re.compile(r"""(?<![\d>=-])(>>?)[ \t]*+["']?([^\s"';|&<>()]++)""")
_COMMIT = re.compile(r"^\[[^\]\n]{1,200} ([0-9a-f]{7,40})\] (.+)", re.MULTILINE)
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
_SEARCHERS = frozenset(("grep", "rg", "ag", "ack"))
_MESSAGE = re.compile(r"""\s-[a-z]*m\s*["'](?:\$\(cat <<-?\s*\S+\s+)?([^"'\n]+)""")
_DISCARD = re.compile(
    r"\bgit (?:revert|restore (?!--staged)|reset --hard|checkout (?:HEAD )?(?:-- |\.))"
)
_MAX_SCANNED_CHARS = 500_000
_MAX_LINE_CHARS = 400
_EXCERPT_LINES = 6


def words(command: str) -> list[str]:
    """Everything in it that could be a path."""
    quoted = (a or b for a, b in _QUOTED.findall(command))
    found = [*_WORD.findall(command), *quoted, *_WORD.findall(command.replace(":", " "))]
    return [word for word in dict.fromkeys(found) if word and not word.startswith("-")]


def files_read(command: str) -> list[str]:
    """The arguments of programs that print files. Not all of them are files."""
    steps = (step for step in _steps(command) if _program(step) in _READERS)
    return [word for step in steps for word in words(step.partition(">")[0])[1:]]


def files_written(command: str) -> list[tuple[str, bool]]:
    """Each target of a redirection, and whether it was written whole."""
    line = command[:_MAX_COMMAND_CHARS]
    line = line[: line.find("\n", line.find("<<"))] if "<<" in line and "\n" in line else line
    found = _REDIRECT.findall(line)
    return [(path, arrow == ">") for arrow, path in found if not path.startswith("/dev/")]


def folder_entered(command: str) -> str:
    """Where a command that starts with `cd` runs."""
    first = next(iter(_steps(command)), "").split(maxsplit=1)
    return first[1].strip("\"' ") if len(first) == 2 and first[0] == "cd" else ""


def commits(command: str, output: str) -> list[tuple[str, str]]:
    """The id and the subject of each commit that it made."""
    return _COMMIT.findall(output) if may_commit(command) else []


def may_commit(command: str) -> bool:
    steps = (step.split() for step in _steps(command))
    return any("git" in step and not _COMMITTERS.isdisjoint(step) for step in steps)


def steps_as_typed(command: str) -> list[str]:
    """Each simple command of a compound one, with its quoting intact, up to any here-document."""
    text = command[:_MAX_COMMAND_CHARS].partition("<<")[0].replace("2>&1", "")
    masked = _QUOTED.sub(lambda quoted: "_" * len(quoted[0]), text)
    steps = (text[step.start() : step.end()].strip() for step in re.finditer(r"[^;|&\n]+", masked))
    return [step for step in steps if step]


def is_filter(step: str) -> bool:
    """Whether a step only finds, prints or passes on other text."""
    program = _program(step)
    return program in _QUOTERS or (program == "git" and not _GIT_QUOTERS.isdisjoint(step.split()))


def core_of(command: str) -> str:
    """A command without the `cd` before it and the filters behind it, which change no outcome."""
    steps = _steps(command)
    return " && ".join([step for step in steps if not is_filter(step)] or steps)


def commit_subject(command: str) -> str:
    """The first line of the message that `git commit -m` is given."""
    found = _MESSAGE.search(command[:_MAX_COMMAND_CHARS].partition("commit")[2])
    return found[1].strip() if found else ""


def discards_changes(command: str) -> bool:
    return bool(_DISCARD.search(command))


def searched_for(command: str) -> list[str]:
    """The patterns that it gives to `grep` and its kin, other than to filter a pipe."""
    lines = re.split(r"&&|;|\n", command[:_MAX_COMMAND_CHARS])
    searches = (line for line in lines if line.strip() and _program(line) in _SEARCHERS)
    return [
        found[1] or found[2]
        for line in searches
        if (found := _QUOTED.search(line)) and found[0][1:-1]
    ]


def hides_status(command: str) -> bool:
    """Whether a step can fail while the whole succeeds, as in `pytest | tail`."""
    text = _QUOTED.sub("''", command[:_MAX_COMMAND_CHARS].partition("<<")[0]).replace("2>&1", "")
    return bool(re.search(r"\||;\s*\S|\n\s*\S", text))


def failed_unseen(command: str, output: str) -> bool:
    """Whether a command that ended with status 0 shows a failure all the same."""
    if not hides_status(command):
        return False
    # Tests that pass may well log errors on the way.
    ending = "\n".join(_lines(output)[-8:])
    has_passed = any(map(_PASSED.search, ending.splitlines())) and not _FAILED.search(ending)
    return not has_passed and looks_failed(command, output)


def abridged(output: str, most: int) -> str:
    """Whole lines from the start and the end, and a few between that look like errors."""
    if len(output) <= most:
        return output
    head, tail = output[: most // 4], output[-most // 2 :]
    middle = output[len(head) : -len(tail)][-_MAX_SCANNED_CHARS:]
    telling = []
    for hint in itertools.islice(_ERROR_HINT.finditer(middle), _EXCERPT_LINES):
        start, end = middle.rfind("\n", 0, hint.start()) + 1, middle.find("\n", hint.end())
        telling += [middle[start:end]] if start and 0 < end - start <= _MAX_LINE_CHARS else []
    last = tail.partition("\n")[2] or tail.partition(" ")[2]
    return "\n".join([head.rpartition("\n")[0], *telling, last])


def looks_failed(command: str, output: str) -> bool:
    """For hosts that give no exit status."""
    steps, lines = _steps(command), _lines(output)
    if all(map(is_filter, steps)):
        own = (*(f"{_program(step)}: " for step in steps), "fatal: ")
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


def telling_line(error: str) -> str:
    """The one line of an error that names its cause."""
    lines = _lines(error)
    errors = [line for line in lines if _ERROR.search(line)]
    return next(iter([e for e in errors if not _SUMMARY.search(e)] or errors or lines), "")


def _lines(output: str) -> list[str]:
    return [line.strip()[:_MAX_LINE_CHARS] for line in output.splitlines() if line.strip()]


def _steps(command: str) -> list[str]:
    text = command[:_MAX_COMMAND_CHARS].replace("2>&1", "")
    # A separator inside quotes, as in `grep "a|b"`, ends nothing.
    text = _QUOTED.sub(lambda quoted: _STEP_END.sub(" ", quoted[0]), text)
    return [step.strip() for step in _STEP_END.split(text) if step.strip()]


def _program(step: str) -> str:
    return step.split(maxsplit=1)[0].rpartition("/")[2]
