"""Tells whether a shell command would run one that a page names, however either is spelled."""

import os
import re
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cache

from lorewell.memory.text import shell
from lorewell.memory.text.data_files import table_beside

_TABLE = table_beside(__file__)
_CMDLET = re.compile(r"[a-z]+-(?:item|content|process|service|object)\w*")  # PowerShell's
_MAX_WRAPPER_WORDS = 40
_MAX_DEPTH = 3


@dataclass
class Call:
    """A program and its arguments, with each option in one spelling."""

    program: str
    variables: frozenset[str] = frozenset()
    options: dict[str, set[str]] = field(default_factory=dict)  # each with its values
    operands: list[str] = field(default_factory=list)
    # The word after an unknown option may be its value or an operand. These are its place and that.
    unsure: dict[int, str] = field(default_factory=dict)

    def is_made_by(self, other: "Call") -> bool:
        """Whether the other has all that this one has, and maybe more."""
        if self.program != other.program or not self.variables <= other.variables:
            return False
        if other.is_rehearsal and not self.is_rehearsal:
            return False
        has_options = all(other.has(option, values) for option, values in self.options.items())
        return has_options and self._has_operands_in(other)

    @property
    def is_rehearsal(self) -> bool:
        given = (self.options[option] for option in _words("rehearsals") & self.options.keys())
        return any(values.isdisjoint(("false", "none")) for values in given)

    def has(self, option: str, values: set[str]) -> bool:
        names = {name for name in self.options if name == option or self._abbreviates(name, option)}
        own = {value for name in names for value in self.options[name]}
        own |= {self.operands[at] for at, name in self.unsure.items() if name in names}
        return bool(names) and values <= own

    def subcommands(self) -> Iterator[str]:
        """The operands that may be its subcommand."""
        for at, word in enumerate(self.operands):
            yield word
            if word == "help" or not (at in self.unsure or word.startswith("+")):
                return

    def _abbreviates(self, name: str, option: str) -> bool:
        takes_starts = self.program in _words("abbreviating") or _CMDLET.fullmatch(self.program)
        is_start = name.startswith("--") and option.startswith(name)
        return bool(takes_starts) and is_start and name not in _known_options()

    def _has_operands_in(self, other: "Call") -> bool:
        anywhere = set(other.operands).union(*other.options.values())
        if self.program in _words("no_subcommands") or _CMDLET.fullmatch(self.program):
            return anywhere.issuperset(self.operands)
        if not anywhere.issuperset(self.operands[at] for at in self.unsure):
            return False
        wanted = [word for at, word in enumerate(self.operands) if at not in self.unsure]
        if wanted and wanted[0].isidentifier() and wanted[0] not in other.subcommands():
            return False
        rest = iter(other.operands)
        return all(word in rest for word in wanted)


def named_in(pattern: str) -> list[Call]:
    """The calls that an item of a page's `commands` names."""
    return [call_of(step.words, step.variables) for step in shell.steps(pattern) if step.words]


def made_by(command: str, programs: Collection[str], depth: int = 0) -> Iterator[Call]:
    """Each call of one of these programs that a command would make, also through a wrapper."""
    for step in shell.steps(command):
        if step.words[:2] in (["command", "-v"], ["command", "-V"]):
            continue
        start = len(step.words) - len(step.runs)
        may_wrap = step.program.lower() not in _words("runs_nothing")
        end = start + (_MAX_WRAPPER_WORDS if may_wrap else 1)
        for at, word in enumerate(step.words[:end]):
            if _program(word) in programs:
                yield call_of(step.words[at:], [*step.variables, *step.words[:at]])
        for script in _scripts(step.words[:end]) if may_wrap and depth < _MAX_DEPTH else ():
            yield from made_by(script, programs, depth + 1)


def call_of(words: Sequence[str], variables: Sequence[str] = ()) -> Call:
    call = Call(_program(words[0]), frozenset(variables))
    rest = iter(words[1:])
    unknown = ""  # the option just read, if nothing says whether it takes a value
    for word in rest:
        if word == "--":
            call.operands += map(os.path.normpath, rest)
        elif word.startswith("-") and word != "-":
            unknown = _add_options(call, word, rest)
        else:
            _add_operand(call, word, unknown)
            unknown = ""
    return call


def _add_operand(call: Call, word: str, after: str) -> None:
    spellings = _spellings(call)
    if after:
        call.unsure[len(call.operands)] = after
    if word.startswith("+") and "+" in spellings:
        call.options.setdefault(spellings["+"], set())
        word = word[1:]
    is_first = len(call.unsure) >= len(call.operands)
    word = spellings.get(word, word) if is_first else word
    call.operands.append(os.path.normpath(word))


def _add_options(call: Call, word: str, rest: Iterator[str]) -> str:
    """Add a word's options to the call. Returns the last, if the next word may be its value."""
    spellings = _spellings(call)
    word, equals, value = word.partition("=")
    if _CMDLET.fullmatch(call.program) or call.program in _words("word_options"):
        word = f"--{word.lstrip('-').lower()}"
    spelled = [word] if word.startswith("--") else [f"-{letter}" for letter in word[1:]]
    name = ""
    for at, option in enumerate(spelled):
        meaning = spellings.get(option, option)
        for name in meaning.removesuffix(":").split(","):
            call.options.setdefault(name, set())
        if meaning.endswith(":"):
            attached = word[at + 2 :] + equals + value if len(spelled) > at + 1 else value
            call.options[name].add(attached or next(rest, ""))
            return ""
    if name and equals:
        call.options[name].add(value)
    return "" if equals or not spelled or spelled[-1] in spellings else name


def _scripts(words: Sequence[str]) -> list[str]:
    """The quoted commands that a wrapper hands to a shell, as `docker exec web sh -c` does."""
    for at, word in enumerate(words):
        if _program(word) in _words("runs_text"):
            return [text for text in words[at + 1 :] if " " in text]
        if script := shell.script_given(words[at:]):
            return [script]
    return []


def _spellings(call: Call) -> dict[str, str]:
    tables = _spelling_tables()
    keys = (f"{call.program} {subcommand}" for subcommand in call.subcommands())
    return tables.get(call.program, {}) | next((tables[key] for key in keys if key in tables), {})


@cache
def _spelling_tables() -> dict[str, dict[str, str]]:
    tables = {}
    for key, pairs in _TABLE["spellings"].items():
        table = dict(pair.split("=") for pair in pairs.split())
        tables[key] = {meaning.removesuffix(":"): meaning for meaning in table.values()} | table
    return tables


@cache
def _known_options() -> frozenset[str]:
    return frozenset(name for table in _spelling_tables().values() for name in table)


@cache
def _words(name: str) -> frozenset[str]:
    return frozenset(_TABLE[name].split())


def _program(word: str) -> str:
    return shell.program_of(word.replace("\\", "/").lower())
