"""What a shell command does with files and with git, as far as its words show."""

import os
import re

from lorewell.memory.text import shell
from lorewell.memory.text.shell import Step

_READERS = frozenset(("cat", "sed", "head", "tail", "less", "more", "nl", "bat", "awk"))
_SEARCHERS = frozenset(("grep", "rg", "ag", "ack"))
# What these print is other text, so an error in it is not theirs.
QUOTERS = _READERS | _SEARCHERS | {"ls", "find", "echo", "printf", "cd", "diff", "wc", "lorewell"}
QUOTERS |= {"gh", "jq", "tee", "sort", "uniq", "cut", "true"}
_GIT_QUOTERS = frozenset(("log", "show", "diff", "grep", "blame"))
_GIT_VALUED_OPTIONS = ("-C", "-c", "--git-dir", "--work-tree")
# The options with which a program works in another folder.
_FOLDER_OPTIONS = {
    **dict.fromkeys(("git", "go", "cargo"), ("-C",)),
    **dict.fromkeys(("make", "poetry", "uv"), ("-C", "--directory")),
    **dict.fromkeys(("npm", "pnpm", "yarn", "bun"), ("-C", "--prefix", "--dir", "--cwd")),
    "terraform": ("-chdir",),
}
_COMMITTERS = frozenset(("commit", "cherry-pick", "revert"))
_PATH_LIKE = re.compile(r"""[^\s"'`;|&<>()=,]+""")
_COMMIT = re.compile(r"^\[[^\]\n]{1,200} ([0-9a-f]{7,40})\] (.+)", re.MULTILINE)
_IN_PLACE = re.compile(r"-[A-Za-z0]{0,3}i|--in-place")
_MESSAGE_OPTION = re.compile(r"-[a-z]*m|--message")


def possible_paths(text: str) -> list[str]:
    """Every piece of a command or an error that could be a path, inside other words too."""
    found = [*_PATH_LIKE.findall(text), *_PATH_LIKE.findall(text.replace(":", " "))]
    found += [word for step in shell.steps(text) for word in step.words if " " in word]
    return [word for word in dict.fromkeys(found) if not word.startswith("-")]


def files_read(command: str) -> list[str]:
    """The arguments of programs that print files. Not all of them are files."""
    readers = (step for step in shell.steps(command) if step.program in _READERS)
    return [word for step in readers for word in _operands(step)]


def files_written(command: str) -> list[tuple[str, bool]]:
    """Each target of a redirection or of an editing program, and whether it is written whole."""
    return [each for step in shell.steps(command) for each in (*step.writes, *_edited_by(step))]


def _edited_by(step: Step) -> list[tuple[str, bool]]:
    operands = [word for word in _operands(step) if not word.startswith("/dev/")]
    if step.program == "tee":
        return [(word, {"-a", "--append"}.isdisjoint(step.runs)) for word in operands]
    if step.program in ("sed", "perl") and any(map(_IN_PLACE.match, step.runs[1:])):
        return [(word, False) for word in operands[1:]]
    return []


def folder_entered(command: str) -> str:
    """Where a command that starts with `cd` runs."""
    starts = (step for step in shell.steps(command)[:1] if step.program == "cd")
    return next((word for step in starts for word in _operands(step)), "")


def step_folders(command: str) -> list[tuple[str, Step]]:
    """Each step with the folder that it works in, from where the command starts."""
    found = []
    folder = ""
    for step in shell.steps(command):
        if step.program in ("cd", "pushd") and (target := next(iter(_operands(step)), "")):
            folder = os.path.join(folder, _from_home(target))
        given = ""
        for word, following in zip(step.runs, [*step.runs[1:], ""], strict=True):
            option, is_joined, value = word.partition("=")
            if option in _FOLDER_OPTIONS.get(step.program, ()):
                given = os.path.join(given, _from_home(value if is_joined else following))
        found.append((os.path.join(folder, given), step))
    return found


def _from_home(path: str) -> str:
    return os.path.expanduser(re.sub(r"^\$(?:HOME\b|\{HOME\})", "~", path))


def searched_for(command: str) -> list[str]:
    """The patterns that it gives to `grep` and its kin, other than to filter a pipe."""
    steps = shell.steps(command)
    searches = (step for step in steps if step.program in _SEARCHERS and not step.reads_pipe)
    return [word for step in searches for word in _operands(step)[:1]]


def git_words(step: Step) -> list[str]:
    """The words of a git command from its subcommand on, and nothing for any other."""
    # An unknown wrapper may stand before it.
    programs = [shell.program_of(word) for word in step.runs[:2]]
    if "git" not in programs or step.program in QUOTERS:
        return []
    words = step.runs[programs.index("git") + 1 :]
    while words and words[0].startswith("-"):
        words = words[2:] if words[0] in _GIT_VALUED_OPTIONS else words[1:]
    return words


def committing(command: str) -> list[Step]:
    """The steps that make a commit."""
    steps = (step for step in shell.steps(command) if "--dry-run" not in step.words)
    return [step for step in steps if _COMMITTERS.intersection(git_words(step)[:1])]


def reported_commits(output: str) -> list[tuple[str, str]]:
    """The id and the subject of each commit that git says it made."""
    return _COMMIT.findall(output)


def commit_message(step: Step) -> str:
    """The message that `git commit` is given, with `-m` or on its standard input."""
    words = git_words(step)
    parts = [words[at + 1] for at, word in enumerate(words[:-1]) if _MESSAGE_OPTION.fullmatch(word)]
    parts += [word.partition("=")[2] for word in words if word.startswith("--message=")]
    return ("\n\n".join(parts) or step.stdin).strip()


def discarded_paths(command: str) -> list[str]:
    """The paths whose changes it has git throw away. `.` stands for all."""
    found = []
    for words in map(git_words, shell.steps(command)):
        match words:
            case ["reset", *rest] if "--hard" in rest:
                found.append(".")
            case ["restore", *rest] if "--staged" not in rest:
                found += rest
            case ["checkout", *rest] if "--" in rest or "." in rest:
                found += rest
    return found


def is_filter(step: Step) -> bool:
    """Whether a step only finds, prints or passes on other text."""
    return step.program in QUOTERS or bool(_GIT_QUOTERS.intersection(git_words(step)[:1]))


def is_at_work(command: str) -> bool:
    """Whether a command does more than read and search."""
    return not all(map(is_filter, shell.steps(command))) or bool(files_written(command))


def hides_status(command: str) -> bool:
    """Whether a step can fail while the whole succeeds, as in `pytest | tail`."""
    return any(not (step.decides or step.is_nested) for step in shell.steps(command))


def _operands(step: Step) -> list[str]:
    return [word for word in step.runs[1:] if word and not word.startswith("-")]
