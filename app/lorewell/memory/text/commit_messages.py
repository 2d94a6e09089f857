"""Reads the trailers and revert notes that git and its tools write into a commit's message."""

import re

# `Co-Authored-By: …`, `Change-Id: …` and an agent's signature.
_TRAILER = re.compile(r"^(?:[A-Za-z]+(?:-[A-Za-z]+)+: \S.*|\W*Generated with .*|-{5,})$", re.M)
_REVERTED = re.compile(r"This reverts commit ([0-9a-f]{7,64})\b.*")
_REVERT_SUBJECT = re.compile(r'revert(?:\([^)]*\))?:? "?(.*?)"?(?: \(#\d+\))?', re.IGNORECASE)


def without_trailers(message: str) -> str:
    subject, _, body = message.strip().partition("\n")
    return f"{subject}\n{_TRAILER.sub('', body)}".strip()


def reverted_id(body: str) -> str:
    """The commit that this one says it reverts, if any."""
    found = _REVERTED.search(body)
    return found[1] if found else ""


def reverted_subject(subject: str) -> str:
    """The subject within `Revert "…"`, if it is of that form."""
    found = _REVERT_SUBJECT.fullmatch(subject)
    return found[1] if found else ""


def own_words(body: str) -> str:
    """A revert's body without the line that git wrote."""
    return _REVERTED.sub("", body).strip()
