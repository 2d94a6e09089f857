"""Asks a model what in a text is worth keeping, and keeps only what the text bears out."""

from collections.abc import Sequence
from typing import Annotated, Literal

from pydantic import Field

from lorewell.llm import grounding
from lorewell.llm.exchange import TASKS
from lorewell.llm.gate import Answer, Gate
from lorewell.memory.core.scopes import PROMPTS
from lorewell.memory.pages.headers import MAX_ENTITIES
from lorewell.memory.sessions.related_pages import overlapping
from lorewell_indexer.errors import Invalid
from lorewell_indexer.wiki.page import decode, plain_lines, read_bytes

MAX_STYLE_CHARS = 2000
_STYLE_NAME = "consolidation.md"
_PAGE_CHARS = 700
_MAX_TOKENS = 4000
_MIN_SHARE = 0.3
Short = Annotated[str, Field(max_length=200)]


class Lesson(Answer):
    type: Literal["decision", "fact", "rule", "gotcha"]
    title: str = Field(min_length=3, max_length=150)
    body: str = Field(min_length=10, max_length=1500)
    evidence: str = Field(max_length=1000)
    entities: list[Short] = Field(default=[], max_length=20)
    files: list[Short] = Field(default=[], max_length=20)
    page: Short | None = None
    replaces: bool = False


class Lessons(Answer):
    lessons: list[Lesson] = Field(max_length=12)


def style_for(gate: Gate, instructions: str = "") -> str:
    """The instructions given, or else the project's own."""
    memory, origin = gate.memory, "The instructions are"
    scope = memory.project or memory.scopes.shared
    if not instructions.strip() and scope and gate.covers(scope.file):
        files = (memory.wiki.root / scope.folder / PROMPTS).glob("*")
        file = min((file for file in files if file.name.lower() == _STYLE_NAME), default=None)
        origin = f"{scope.folder}/{PROMPTS}/{_STYLE_NAME} is"
        if file and file.is_file() and file.resolve().is_relative_to(memory.wiki.root):
            try:
                instructions = decode(read_bytes(file))
            except Invalid as error:
                raise Invalid(f"{origin} unreadable: {error}.") from None
    style = plain_lines(instructions).strip()
    if len(style) > MAX_STYLE_CHARS:
        raise Invalid(f"{origin} over {MAX_STYLE_CHARS:,} characters. Shorten the text.")
    return style


def draw(gate: Gate, purpose: str, source: str, style: str) -> tuple[list[Lesson], int]:
    """The lessons that hold up, and the number that did not."""
    source = gate.clean(source)
    shown = [hit for hit in overlapping(gate.memory, source) if gate.covers(hit.entry.path)]
    pages = [{"path": h.entry.path} | gate.page(h.entry, h.body, _PAGE_CHARS) for h in shown]
    data = {"source": source, "pages": pages} | ({"style": style} if style else {})
    answer = gate.ask(purpose, TASKS["lessons"], data, Lessons, _MAX_TOKENS)
    paths = [hit.entry.path for hit in shown]
    kept = [_trimmed(each, source, paths) for each in answer.lessons if _holds(each, source, style)]
    return kept, len(answer.lessons) - len(kept)


def _holds(lesson: Lesson, source: str, style: str) -> bool:
    # A style may ask for another language, and then only the quotation can be checked.
    is_about_it = bool(style) or grounding.share(lesson.body, source) >= _MIN_SHARE
    return is_about_it and grounding.quotes(source, lesson.evidence)


def _trimmed(lesson: Lesson, source: str, paths: Sequence[str]) -> Lesson:
    lowered = source.lower()
    entities = [name for name in lesson.entities if name.lower() in lowered and name.isprintable()]
    return lesson.model_copy(
        update={
            "entities": [name for name in entities if "[" not in name][:MAX_ENTITIES],
            "files": [path for path in lesson.files if _is_named(path, source)],
            "page": lesson.page if lesson.page in paths else None,
        }
    )


def _is_named(glob: str, source: str) -> bool:
    """A glob that covers everything would put the page before an agent at every file."""
    fixed = glob.partition("*")[0]
    is_inside = not glob.startswith(("/", "~")) and ".." not in glob and "[[" not in glob
    is_path = ("/" in fixed or "." in fixed) and any(map(str.isalnum, fixed))
    return is_inside and is_path and fixed in source
