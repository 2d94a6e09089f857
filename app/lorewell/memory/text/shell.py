"""Parses a shell command into the simple commands that it would run. Nothing is run."""

import re
import time
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import cache, cached_property, lru_cache
from itertools import takewhile
from typing import TYPE_CHECKING, NamedTuple

from lorewell.memory.text.data_files import table_beside

if TYPE_CHECKING:
    from tree_sitter import Language, Node

MAX_CHARS = 100_000
_PARSE_SECONDS = 0.25
_CHUNK_BYTES = 4096
_MAX_PIPES = (
    1000  # Later ones are read as spaces, as the parser cannot be stopped within a pipeline.
)
_MAX_DEPTH = 4  # of scripts within scripts
_TABLE = table_beside(__file__)
_SHELLS = frozenset(_TABLE["shells"].split())
_ASSIGNMENT = re.compile(r"[A-Za-z_]\w*=")
_DURATION = re.compile(r"\d[\d.]*[smhd]?")
_SCRIPT_OPTION = re.compile(r"-[a-z]*c[a-z]*|-Command", re.IGNORECASE)
_ESCAPE = re.compile(r"\\(.)", re.DOTALL)
_ESCAPE_IN_QUOTES = re.compile(r'\\([$`"\\])')
_CONTROL_CHARACTERS = {"n": "\n", "t": "\t"}


@dataclass
class Step:
    """One simple command."""

    text: str  # as typed, without redirections
    words: list[str]  # without quotes, and without the variables that are set before them
    reads_pipe: bool
    is_nested: bool  # it runs inside another step's argument
    decides: bool  # if it fails, so does the whole command
    variables: list[str] = field(default_factory=list)  # those set before it, as NAME=value
    writes: list[tuple[str, bool]] = field(default_factory=list)  # each file, and if it is whole
    stdin: str = ""  # its here-document

    @cached_property
    def runs(self) -> list[str]:
        """The words from the real program on, past any wrapper such as `sudo` or `timeout 5`."""
        words = self.words
        while words and (valued := _TABLE["wrappers"].get(program_of(words[0]))) is not None:
            if not (rest := _past_options(words[1:], valued.split())):
                break
            words = rest
        return words

    @property
    def program(self) -> str:
        return program_of(self.runs[0]) if self.runs else ""


class _Position(NamedTuple):
    reads_pipe: bool = False
    is_nested: bool = False
    decides: bool = True


def program_of(word: str) -> str:
    return word.rpartition("/")[2].removesuffix(".exe")


@lru_cache(maxsize=64)
def steps(command: str) -> tuple[Step, ...]:
    """Every simple command, in order: also those in `$(…)`, and in a script given to `sh -c`."""
    return tuple(_steps(command[:MAX_CHARS], 0))


def script_given(words: Sequence[str]) -> str:
    """What a shell is given with `-c`, and nothing for any other program."""
    for at, word in enumerate(words[1:-1], 1) if program_of(words[0]) in _SHELLS else ():
        if _SCRIPT_OPTION.fullmatch(word):
            return next((word for word in words[at + 1 :] if word != "--"), "")
    return ""


def _past_options(words: list[str], valued: list[str]) -> list[str]:
    at = 0
    while at < len(words):
        word = words[at]
        if not (word.startswith("-") or _ASSIGNMENT.match(word) or _DURATION.fullmatch(word)):
            break
        at += 2 if word in valued else 1
    return words[at:]


@cache
def _language() -> "Language":
    import tree_sitter_bash
    from tree_sitter import Language

    return Language(tree_sitter_bash.language())


def _parsed(script: str) -> "Node":
    """Parse a script. Malformed text can take quadratic time, and then only its start is read."""
    from tree_sitter import Parser

    # The grammar would join a line that starts with a backslash to the one before it.
    script = script.replace("\\\n", "").replace("\n\\", "\n \\")
    *piped, rest = script.split("|", _MAX_PIPES)
    data = "|".join([*piped, rest.replace("|", " ")]).encode(errors="replace")
    deadline = time.thread_time() + _PARSE_SECONDS
    try:
        tree = Parser(_language()).parse(
            lambda start, _: data[start : start + _CHUNK_BYTES],
            progress_callback=lambda *_: time.thread_time() > deadline,
        )
    except ValueError:
        tree = Parser(_language()).parse(data[:_CHUNK_BYTES])
    return tree.root_node


def _steps(script: str, depth: int) -> Iterator[Step]:
    found: dict[int, Step] = {}
    # A stack, as a long chain of `&&` nests deeper than Python recurses.
    waiting = [(_parsed(script), _Position())]
    redirected = []
    while waiting:
        node, position = waiting.pop()
        if node.type == "command":
            found[node.id] = _step(node, position)
        if node.type in ("command", "redirected_statement"):
            redirected.append(node)
        waiting += reversed(list(_children(node, position)))
    for node in redirected:
        if step := found.get(_last_command(node).id):
            _redirect(step, node)
    previous = None
    for step in found.values():
        yield step
        if depth < _MAX_DEPTH and (inner := _script_of(step, previous)):
            for nested in _steps(inner, depth + 1):
                nested.decides &= step.decides
                yield nested
        previous = step


def _children(node: "Node", position: _Position) -> Iterator[tuple["Node", _Position]]:
    children = [child for child in node.named_children if child.type != "comment"]
    is_nested = position.is_nested or node.type.endswith("_substitution")
    for child in children:
        # After a here-document, a pipeline starts with its `|`.
        is_piped = node.type == "pipeline" and child.start_byte > node.start_byte
        reads_pipe = is_piped or (position.reads_pipe and child == children[0])
        decides = position.decides and _passes_failure(node, child == children[-1])
        yield child, _Position(reads_pipe, is_nested, decides)


def _passes_failure(parent: "Node", is_last: bool) -> bool:
    """Whether a statement fails when its child does."""
    if parent.type == "list":
        return is_last or any(child.type == "&&" for child in parent.children)
    if parent.type in ("program", "pipeline", "subshell", "compound_statement"):
        return is_last
    return parent.type in ("redirected_statement", "heredoc_redirect")


def _step(node: "Node", position: _Position) -> Step:
    parts = [child for child in node.named_children if not child.type.endswith("_redirect")]
    words = [_value(part) for part in parts if part.type != "variable_assignment"]
    variables = [_assignment(part) for part in parts if part.type == "variable_assignment"]
    assigned = list(takewhile(_ASSIGNMENT.match, words[1:])) if words[:1] == ["env"] else []
    if assigned and words[len(assigned) + 1 :]:  # `env A=1 make` is `A=1 make`.
        variables = variables + assigned
        words = words[len(assigned) + 1 :]
    return Step(" ".join(map(_text, parts)), words, *position, variables)


def _assignment(node: "Node") -> str:
    value = node.child_by_field_name("value")
    return f"{_text(node).partition('=')[0]}={_value(value) if value else ''}"


def _last_command(node: "Node") -> "Node":
    """The last command of a list, to which a redirection belongs.

    The grammar hangs it on the whole list."""
    while node.type != "command" and node.named_children:
        node = node.child_by_field_name("body") or node.named_children[-1]
    return node


def _redirect(step: Step, node: "Node") -> None:
    for redirect in (child for child in node.named_children if child.type.endswith("_redirect")):
        if redirect.type == "heredoc_redirect":
            bodies = (child for child in redirect.named_children if child.type == "heredoc_body")
            step.stdin = "".join(map(_text, bodies))
            _redirect(step, redirect)
        elif redirect.type == "herestring_redirect":
            step.stdin = "".join(map(_value, redirect.named_children[-1:]))
        elif targets := [_value(child) for child in redirect.children_by_field_name("destination")]:
            arrow = next(child.type for child in redirect.children if not child.is_named)
            if arrow.lstrip("&") in (">", ">>", ">|") and not targets[0].startswith("/dev/"):
                step.writes.append((targets[0], not arrow.endswith(">>")))
            step.words += targets[1:]  # The grammar takes later arguments for more targets.


def _script_of(step: Step, previous: Step | None) -> str:
    """The script that a step hands to a shell."""
    if step.program == "eval":
        return " ".join(step.runs[1:])
    if step.program not in _SHELLS:
        return ""
    if script := script_given(step.runs):
        return script
    if step.reads_pipe and previous:
        return previous.stdin or " ".join(previous.runs[1:] if previous.program == "echo" else ())
    return step.stdin


def _value(node: "Node") -> str:
    """A word as its program gets it. What only the shell could work out stays as typed."""
    text = _text(node)
    match node.type:
        case "word":
            return _ESCAPE.sub(r"\1", text)
        case "raw_string":
            return text[1:-1]
        case "ansi_c_string":
            return _ESCAPE.sub(lambda e: _CONTROL_CHARACTERS.get(e[1], e[1]), text[2:-1])
        case "command_name" | "concatenation":
            return "".join(map(_value, node.children))
        case "string":
            inside = text[1:].removesuffix('"')
            return _quoted_document(node) or _ESCAPE_IN_QUOTES.sub(r"\1", inside)
    return text


def _quoted_document(string: "Node") -> str:
    """The text of `"$(cat <<EOF … EOF)"`, which is how agents give a message of several lines."""
    if not _text(string).startswith('"$(cat'):
        return ""
    waiting = [string]
    while waiting:
        node = waiting.pop()
        if node.type == "heredoc_body":
            return _text(node).rstrip("\n")
        waiting += node.named_children
    return ""


def _text(node: "Node") -> str:
    return (node.text or b"").decode(errors="replace")
