"""Lengths of time as people type them."""

import re

_UNITS = {"s": 1, "m": 60, "h": 3600, "d": 86_400, "w": 604_800, "mo": 2_592_000, "y": 31_536_000}
_DURATION = re.compile(
    r"(?:in )?\+?(\d{1,5}(?:\.\d+)?) ?(mo|[smhdwy])"
    r"(?:ec(?:ond)?|in(?:ute)?|(?:ou)?r|ay|(?:ee)?k|nth|(?:ea)?r)?s?"
)


def duration(text: str) -> float | None:
    """Seconds for `6h`, `7d` or `2 weeks`; None for anything else."""
    found = _DURATION.fullmatch(text.strip().lower())
    return float(found[1]) * _UNITS[found[2]] if found else None
