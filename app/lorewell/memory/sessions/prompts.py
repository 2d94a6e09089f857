"""Tells the user's part of a prompt from the host's, and a task from small talk."""

import re
from functools import lru_cache

from lorewell.memory.text.data_files import table_beside
from lorewell_indexer.search.analysis import stems
from lorewell_indexer.search.stopwords import STOP_WORDS

_WORDS = table_beside(__file__)
_ROUTINE = frozenset(_WORDS["routine"].split()) | STOP_WORDS
_COMMONPLACE = frozenset(stems(_WORDS["commonplace"].split()))
_HOST_TAG = re.compile(rf"^[ \t]*<({'|'.join(_WORDS['host_tags'].split())})[ >]", re.MULTILINE)
_SLASH_COMMAND = re.compile(r"</?command-(?:name|args)>")
_CODEX_REQUEST = "## My request for Codex:"
# Claude Code starts a session with the agent's own plan, between these two.
_PLAN = "Implement the following plan:"
_PLAN_END = "If you need specific details from before exiting plan mode"
_HEADING = re.compile(r"^#+ +(?:Plan: )?(.+)", re.MULTILINE)
_WORD = re.compile(r"[^\W\d_]\w*")
# Not a piece of a name or a path.
_LONE_WORD = re.compile(r"(?<![\w./-])[A-Za-z]++(?![\w/-]|\.\w)|\b\d{1,2}\b")
_READ_CHARS = 2000


def without_host_text(prompt: str) -> str:
    """Remove notices and context that the host sent as if the user had typed them."""
    kept, start = [], 0
    while opened := _HOST_TAG.search(prompt, start):
        kept.append(prompt[start : opened.start()])
        closing = f"</{opened[1]}>"
        end = prompt.find(closing, opened.end())
        start = len(prompt) if end < 0 else end + len(closing)
    text = "".join([*kept, prompt[start:]]).strip()
    if text.startswith(tuple(_WORDS["host_openings"])):
        return ""
    if text.startswith("<command-name>"):
        return " ".join(_SLASH_COMMAND.sub(" ", text).split())
    if text.startswith("# ") and _CODEX_REQUEST in text:
        return text.partition(_CODEX_REQUEST)[2].strip()
    return text.partition(_PLAN_END)[0].strip() if is_plan(text) else text


def is_plan(prompt: str) -> bool:
    """Whether it is the agent's plan, which the user approved but did not write."""
    return prompt.startswith(_PLAN)


def headline(prompt: str) -> str:
    """The part of a request that names it: a plan's heading, or else its start."""
    heading = _HEADING.search(prompt[:_READ_CHARS]) if is_plan(prompt) else None
    return heading[1] if heading else prompt.removeprefix(_PLAN).strip()


def topic_words(text: str) -> list[str]:
    """The words that say what a request is about. "Thanks, commit it" has none."""
    words = _WORD.findall(re.sub("['’]", "", text[:_READ_CHARS].lower()))
    return [word for word in words if word not in _ROUTINE and len(word) > 1]


def is_commonplace(word: str) -> bool:
    """Whether so many prompts hold it that it points to no page, however few pages do."""
    return len(word) < 3 if word.isdigit() else _is_letter(word) or _stem(word) in _COMMONPLACE


def without_commonplace(text: str) -> str:
    return _LONE_WORD.sub(lambda word: "" if is_commonplace(word[0]) else word[0], text)


def _is_letter(word: str) -> bool:
    return len(word) == 1 and word.isascii()


@lru_cache(maxsize=4096)
def _stem(word: str) -> str:
    return "".join(stems([word.lower()]))
