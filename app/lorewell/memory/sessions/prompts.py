"""Tells the user's part of a prompt from the host's, and a task from small talk."""

import re
from functools import lru_cache

from lorewell.memory.text.data_files import table_beside
from lorewell_indexer.search.analysis import stems, tokens
from lorewell_indexer.search.stopwords import STOP_WORDS

_WORDS = table_beside(__file__)
_ROUTINE = frozenset(_WORDS["routine"].split()) | STOP_WORDS
_COMMONPLACE = frozenset(stems(_WORDS["commonplace"].split()))
_OPENING_TAG = re.compile(r"^[ \t]*<([A-Za-z][\w-]{0,60})(?:\s[^<>]{0,500})?>", re.MULTILINE)
_MARKUP_TAGS = frozenset(_WORDS["markup_tags"].split())
_SLASH_COMMAND = re.compile(r"<command-(name|args)>(.*?)</command-\1>", re.DOTALL)
_SLASH_NAME = re.compile(r"/[\w:-]+(?:\s+|$)")
_CODEX_REQUEST = "## My request for Codex:"
# Claude Code starts a session with the agent's own plan, between these two.
_PLAN = "Implement the following plan:"
_PLAN_END = "If you need specific details from before exiting plan mode"
_HEADING = re.compile(r"^#+ +(?:Plan: )?(.+)", re.MULTILINE)
_WORD = re.compile(r"[^\W\d_]\w*")
# Not a piece of a name or a path.
_LONE_WORD = re.compile(r"(?<![\w./-])[A-Za-z]++(?![\w/-]|\.\w)|\b\d{1,2}\b")
_HUMP = re.compile(r"(?<=[a-z])(?=[A-Z])")
_READ_CHARS = 2000
_MAX_WRAPPERS = 50
_MACHINE_WORD = re.compile(r"\w[/=:]\S|^--?\w|^\W*\d[\d.,%]*\W*$")
_PROSE_WORDS = 20
_ODD_SHARE = 0.4


def without_host_text(prompt: str) -> str:
    """Remove notices and context that the host sent as if the user had typed them."""
    if prompt.lstrip().startswith("<command-") and (parts := _SLASH_COMMAND.findall(prompt)):
        return " ".join(text.strip() for _, text in parts).strip()
    text = _without_wrappers(prompt.strip())
    if text.startswith(tuple(_WORDS["host_openings"])):
        return ""
    if text.startswith("# ") and _CODEX_REQUEST in text:
        return text.partition(_CODEX_REQUEST)[2].strip()
    return text.partition(_PLAN_END)[0].strip() if is_plan(text) else text


def _without_wrappers(prompt: str) -> str:
    """Strip the tagged blocks before and after the user's words, whatever their tags.

    A block in the middle was pasted and stays, as does one with an HTML tag.
    """
    blocks: list[tuple[int, int]] = []
    at = 0
    while len(blocks) < _MAX_WRAPPERS and (opened := _OPENING_TAG.search(prompt, at)):
        name = opened[1]
        closed = prompt.find(f"</{name}>", opened.end())
        at = opened.end() if closed < 0 else closed + len(name) + 3
        # A host may cut its own block short. Its tags are in lower case, and of several words.
        is_cut = closed < 0 and name.islower() and not name.isalnum() and not opened.start()
        if is_cut:
            return ""
        is_markup = name in _MARKUP_TAGS or (name.isalnum() and not name.islower())
        blocks.append((opened.start(), at if closed >= 0 and not is_markup else opened.start()))
    start = 0
    end = len(prompt)
    for first, last in blocks:
        start = last if not prompt[start:first].strip() else start
    for first, last in reversed(blocks):
        if first >= start and not prompt[last:end].strip() and not _introduces(prompt[start:first]):
            end = first
    return prompt[start:end].strip()


def _introduces(text: str) -> bool:
    return text.rstrip().endswith(":")


def is_plan(prompt: str) -> bool:
    """Whether it is the agent's plan, which the user approved but did not write."""
    return prompt.startswith(_PLAN)


def headline(prompt: str) -> str:
    """The part of a request that names it: a plan's heading, or what follows a slash command."""
    if is_plan(prompt):
        return plan_heading(plan_in(prompt))
    command = _SLASH_NAME.match(prompt)
    return prompt[command.end() :] if command else prompt


def plan_in(prompt: str) -> str:
    return prompt.removeprefix(_PLAN).strip()


def plan_heading(plan: str) -> str:
    heading = _HEADING.search(plan[:_READ_CHARS])
    return heading[1] if heading else plan


def topic_words(text: str) -> list[str]:
    """The words that say what a request is about. "Thanks, commit it" has none."""
    words = _WORD.findall(re.sub("['’]", "", text[:_READ_CHARS].lower()))
    return [word for word in words if word not in _ROUTINE and len(word) > 1]


def is_prose(text: str) -> bool:
    """Whether a text was mostly written, unlike a log or a terminal's output that was pasted."""
    words = text[:_READ_CHARS].split()
    odd = sum(len(word) for word in words if _MACHINE_WORD.search(word))
    return len(words) < _PROSE_WORDS or odd < _ODD_SHARE * sum(map(len, words))


def topics(text: str) -> frozenset[str]:
    """Return a text's topic words as index tokens, so that forms of one word match."""
    return frozenset(tokens(" ".join(topic_words(_HUMP.sub(" ", text[:_READ_CHARS])))))


def is_commonplace(word: str) -> bool:
    """Whether a word is so common in prompts that it points to no page, however rare in pages."""
    return len(word) < 3 if word.isdigit() else _is_letter(word) or _stem(word) in _COMMONPLACE


def without_commonplace(text: str) -> str:
    return _LONE_WORD.sub(lambda word: "" if is_commonplace(word[0]) else word[0], text)


def _is_letter(word: str) -> bool:
    return len(word) == 1 and word.isascii()


@lru_cache(maxsize=4096)
def _stem(word: str) -> str:
    return "".join(stems([word.lower()]))
