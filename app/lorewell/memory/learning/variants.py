"""Tells a command that does the same job in another way from one that does something else.

Only the kinds of difference in `variants.toml` count, since any other may turn a check off.
"""

import re
from collections.abc import Sequence
from difflib import SequenceMatcher

from lorewell.memory.sessions import shell_commands
from lorewell.memory.sessions.markup import code
from lorewell.memory.text import shell
from lorewell.memory.text.data_files import table_beside
from lorewell.memory.text.shell import Step

_TABLE = table_beside(__file__)
_WORDS = _TABLE["words"]
_RUNNERS = sorted((runner.split() for runner in _TABLE["runners"]), key=len, reverse=True)
_VERSION = re.compile(r"(?<=[a-z])-?\d[\d.]*$")
_PROGRAM_FOLDER = re.compile(r"(?:.*/)?\.?s?bin/|\./(?=gradlew|mvnw)")
_PUNCTUATION = re.compile(r"[-_:]")
_SET_UP_WORDS = 3  # the operands among which its verb stands


def change_between(failed: Step, worked: Step) -> str:
    """Describe how two commands differ. Empty unless the second surely does the first's job."""
    added = set(worked.variables) - set(failed.variables)
    if not (failed.words and worked.words) or not all(_is_safe(each, worked) for each in added):
        return ""
    if not (_is_same_job(failed.words, worked.words) or _is_unwrapped(failed, worked)):
        return ""
    old = [*failed.variables, *failed.words]
    new = [*worked.variables, *worked.words]
    if old == new:
        bare, still_bare = (set(step.text.split()) for step in (failed, worked))
        quoted = [word for word in failed.words if word in bare - still_bare]
        return f"with {code(quoted[0])} in quotes" if quoted else ""
    edits = [edit for edit in SequenceMatcher(None, old, new).get_opcodes() if edit[0] != "equal"]
    lost = " ".join(word for _, start, end, _, _ in edits for word in old[start:end])
    gained = " ".join(word for _, _, _, start, end in edits for word in new[start:end])
    if lost and gained:
        return f"with {code(gained)} in place of {code(lost)}"
    return f"without {code(lost)}" if lost else f"with {code(gained)}"


def is_set_up(step: Step) -> bool:
    """Whether it is an install or a build that gets round no safeguard."""
    if not step.words or not all(_is_safe(variable, step) for variable in step.variables):
        return False
    program, *rest = _plain(step.words)
    options = {word.partition("=")[0] for word in rest if word.startswith("-")}
    operands = [word for word in rest if not word.startswith("-")]
    has_verb = any(re.fullmatch(_WORDS["set_ups"], word) for word in operands[:_SET_UP_WORDS])
    return (
        program in _WORDS["set_up_tools"].split()
        and (has_verb or (program in ("make", "yarn", "bundle") and not operands))
        and " ".join([program, *operands[:1]]) not in _WORDS["mere_checks"]
        and options <= set(_WORDS["set_up_options"].split())
        and not any("://" in word for word in operands)
    )


def _is_same_job(old: Sequence[str], new: Sequence[str]) -> bool:
    return _spelling(_core(old)) == _spelling(_core(new))


def _is_unwrapped(failed: Step, worked: Step) -> bool:
    """Whether the command only lost a leading wrapper, such as a proxy that does not know it."""
    is_placing = shell.program_of(failed.words[0]) in _WORDS["placing"].split()
    is_wrapper = not is_placing and failed.program not in shell_commands.QUOTERS
    return is_wrapper and len(failed.words) > 1 and _is_same_job(failed.words[1:], worked.words)


def _core(words: Sequence[str]) -> list[str]:
    """Strip the runners that only find the program, and return the words from the program on."""
    words = _plain(words)
    for runner in _RUNNERS:
        rest = words[len(runner) :]
        if words[: len(runner)] == runner and rest and not rest[0].startswith("-"):
            return _core(rest)
    return words


def _plain(words: Sequence[str]) -> list[str]:
    """Replace the program by its usual name, whatever its version and wherever it is installed."""
    name = _PROGRAM_FOLDER.sub("", words[0], 1).removeprefix("./")
    name = _VERSION.sub("", name) if name.startswith(("python", "pip", "ruby", "php")) else name
    return [*_TABLE["names"].get(name, name).split(), *words[1:]]


def _spelling(words: Sequence[str]) -> list[str]:
    """Normalise spelling, so that `type-check` equals `typecheck` and `--name=x` `--name x`."""
    parts = [p for word in words for p in (word.split("=", 1) if word[:2] == "--" else [word])]
    return [_PUNCTUATION.sub("", part) for part in parts[:1]] + parts[1:]


def _is_safe(variable: str, step: Step) -> bool:
    name, _, value = variable.partition("=")
    if name == "NODE_OPTIONS":
        return bool(re.fullmatch(_WORDS["node_options"], value))
    if shell_commands.git_words(step):  # Most others decide which hooks run.
        return name in ("PATH", "LANG", "LC_ALL")
    return bool(re.fullmatch(_WORDS["variables"], name))
