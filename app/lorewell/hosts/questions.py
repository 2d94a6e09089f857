"""Reads the user's answers from the result of a host's tool for asking."""

import contextlib
import json
import re
from collections.abc import Mapping
from typing import Any

from lorewell.memory.sessions.capture import Observation

_MAX_QUESTIONS = 10
_UNANSWERED = "Unanswered"  # OpenCode's word


def replies(given: Mapping[str, Any], result: Mapping[str, Any], text: str) -> list[Observation]:
    """Each answer with its question. `text` is the result as the model read it."""
    asked = given.get("questions")
    questions = [q for q in asked if isinstance(q, dict)] if isinstance(asked, list) else []
    answers = result.get("answers") or _decoded_answers(text)
    found = []
    for number, question in enumerate(questions[:_MAX_QUESTIONS]):
        wording = str(question.get("question") or "")
        if isinstance(answers, dict):
            # Claude Code files an answer under its question, Codex its id, Gemini CLI its number.
            keys = {_letters(key) for key in (wording, question.get("id"), number)}
            answer = next(
                (_words(own) for key, own in answers.items() if _letters(key) in keys), ""
            )
        else:
            quoted = re.search(
                rf'"{re.escape(wording)}"="(.*?)"(?:, "|\.(?:\s|$))', text, re.DOTALL
            )
            answer = quoted[1] if quoted else ""
        if answer and answer != _UNANSWERED:
            found.append(Observation("reply", answer, wording + _meaning(question, answer)))
    return found


def _decoded_answers(text: str) -> object:
    with contextlib.suppress(ValueError, LookupError, TypeError, RecursionError):
        return json.loads(text[text.index("{") : text.rindex("}") + 1])["answers"]
    return None


def _letters(key: object) -> str:
    """Normalise a key for comparison, as the event's keys, questions too, are in snake case."""
    return str(key).lower().replace("_", "")


def _words(answer: object) -> str:
    answer = answer.get("answers") if isinstance(answer, dict) else answer
    return ", ".join(map(str, answer)) if isinstance(answer, list) else str(answer or "")


def _meaning(question: Mapping[str, Any], answer: str) -> str:
    """Return the chosen option's description, which is what the user agreed to."""
    options = question.get("options")
    for option in options if isinstance(options, list) else ():
        if isinstance(option, dict) and option.get("label") == answer and option.get("description"):
            return f" ({answer}: {option['description']})"
    return ""
