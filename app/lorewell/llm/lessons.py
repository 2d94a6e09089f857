"""Asks a model what in a text is worth keeping, and checks each lesson against that text."""

from collections.abc import Sequence
from typing import Any, Literal, get_args

from pydantic import BaseModel, Field, ValidationError, model_validator
from pydantic.functional_validators import SkipValidation

from lorewell.llm import grounding
from lorewell.llm.errors import BadAnswer
from lorewell.llm.inversion import inverts
from lorewell.llm.llm_client import Answer, LlmClient
from lorewell.llm.messages import TASKS
from lorewell.memory.pages.headers import MAX_ENTITIES
from lorewell.memory.sessions.related_pages import overlapping
from lorewell.memory.text.agent_text import one_line, shortened
from lorewell_indexer.wiki.fields import TRUE_WORDS

_PAGES = 20
_PAGE_CHARS = 400
_MAX_LESSONS = 20
_MAX_TOKENS = 4000
_TITLE_CHARS = 150
_BODY_CHARS = 1500
_NAME_CHARS = 200
_MAX_FILES = 20
_MIN_SHARE = 0.3
Type = Literal["decision", "fact", "rule", "gotcha", "preference", "abandoned"]


class Lesson(Answer):
    type: Type
    title: str = Field(min_length=3)
    body: str = Field(min_length=3)
    evidence: str
    entities: list[str] = Field(default=[])
    files: list[str] = Field(default=[])
    page: str | None = None
    replaces: bool = False
    scope: Literal["project", "global"] = "project"

    @model_validator(mode="before")
    @classmethod
    def _forgiving(cls, given: Any) -> Any:
        """Repair a lesson before validation, since few servers hold a model to the schema.

        Only a missing title or body cannot be made up for.
        """
        if not isinstance(given, dict):
            return given
        text = {key: value.strip() for key, value in given.items() if isinstance(value, str)}
        kind = text.get("type", "").lower()
        return {
            "type": kind if kind in get_args(Type) else "fact",
            "title": one_line(text.get("title", ""), _TITLE_CHARS),
            "body": shortened(text.get("body", ""), _BODY_CHARS),
            "evidence": " ... ".join(_texts(given.get("evidence"))),
            "entities": _texts(given.get("entities")),
            "files": _texts(given.get("files")),
            "page": text.get("page"),
            "replaces": str(given.get("replaces")).lower() in TRUE_WORDS,
            "scope": "global" if text.get("scope", "").lower() == "global" else "project",
        }


class Lessons(Answer):
    lessons: list[SkipValidation[Lesson]]  # They are read one by one, so that none sinks the rest.


class Drawn(BaseModel):
    """What one request gave."""

    lessons: list[Lesson] = []
    doubts: dict[int, str] = {}  # by a lesson's place in the list
    dropped: list[str] = []  # each with its cause
    run: str = ""  # tells this answer's change from that of an earlier one for the same turns


def draw(llm_client: LlmClient, purpose: str, source: str, style: str) -> Drawn:
    source = llm_client.clean(source)
    shown = [
        hit for hit in overlapping(llm_client.memory, source) if llm_client.covers(hit.entry.path)
    ]
    pages = []
    for hit in shown[:_PAGES]:
        text = hit.body if len(hit.body) <= _PAGE_CHARS else hit.extract or hit.body
        pages.append({"path": hit.entry.path} | llm_client.page(hit.entry, text, _PAGE_CHARS))
    data = {"source": source, "pages": pages} | ({"style": style} if style else {})
    answer = llm_client.ask(
        purpose, TASKS["lessons"], data, Lessons, _MAX_TOKENS, check=_check_some
    )
    drawn = Drawn()
    paths = [page["path"] for page in pages]
    for lesson in map(_read, answer.lessons):
        if lesson is None:
            drawn.dropped.append("a lesson with no title or no text")
        elif not _is_about(lesson, source) and not grounding.quotes(source, lesson.evidence):
            drawn.dropped.append(f"{lesson.title} (nothing in the source bears on it)")
        elif len(drawn.lessons) == _MAX_LESSONS:
            drawn.dropped.append(f"{lesson.title} (over {_MAX_LESSONS} lessons at once)")
        else:
            if doubt := _doubt(lesson, source, style):
                drawn.doubts[len(drawn.lessons)] = doubt
            drawn.lessons.append(_trimmed(lesson, source, paths))
    return drawn


def _read(given: object) -> Lesson | None:
    try:
        return Lesson.model_validate(given)
    except ValidationError:
        return None


def _check_some(answer: Lessons) -> None:
    if answer.lessons and not any(map(_read, answer.lessons)):
        raise BadAnswer("did not fit the schema")


def _texts(value: object) -> list[str]:
    items = value if isinstance(value, list) else [value]
    return [item.strip() for item in items if isinstance(item, str) and item.strip()]


def _is_about(lesson: Lesson, source: str) -> bool:
    return grounding.share(lesson.body, source) >= _MIN_SHARE


def _doubt(lesson: Lesson, source: str, style: str) -> str:
    """Say why a person should check a lesson first, if so.

    The text goes into git, so it repeats nothing of the source.
    """
    cited = grounding.sentences_with(source, lesson.evidence)
    claim = lesson.body
    if not cited:
        return "The words that the model quoted for this are not in its source."
    if len(lesson.evidence.split()) == 1 and lesson.evidence.isascii():
        return "The model quoted only one word for this."
    # A style may ask for another language, and then no word need be shared.
    if not (
        style or grounding.share(f"{lesson.title}\n{claim}", cited) or _is_about(lesson, source)
    ):
        return "This has no word in common with what the model quoted for it."
    if grounding.has_new_number(f"{lesson.title} {claim}", source):
        return "This has a number that its source does not."
    # What was given up is often quoted from the time when it was being tried.
    if lesson.type != "abandoned" and any(inverts(text, cited) for text in (lesson.title, claim)):
        return "This may say the opposite of what the model quoted for it."
    return ""


def _trimmed(lesson: Lesson, source: str, paths: Sequence[str]) -> Lesson:
    lowered = source.lower()
    entities = [name for name in lesson.entities if name.lower() in lowered and name.isprintable()]
    return lesson.model_copy(
        update={
            "entities": [n for n in entities if "[" not in n and len(n) <= _NAME_CHARS][
                :MAX_ENTITIES
            ],
            "files": [path for path in lesson.files if _is_named(path, source)][:_MAX_FILES],
            "page": lesson.page if lesson.page in paths else None,
        }
    )


def _is_named(glob: str, source: str) -> bool:
    """Whether a glob is a path in the project that the source names.

    A glob that covers everything would put the page before an agent at every file.
    """
    fixed = glob.partition("*")[0]
    is_inside = not glob.startswith(("/", "~")) and ".." not in glob and "[[" not in glob
    is_path = ("/" in fixed or "." in fixed) and any(map(str.isalnum, fixed))
    return is_inside and is_path and fixed in source and len(glob) <= _NAME_CHARS
