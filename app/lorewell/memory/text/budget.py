"""Fits whole entries into the room that a host gives a hook."""

from typing import Literal, get_args

from lorewell.memory.text.agent_text import (
    MAX_HOOK_BYTES,
    for_agent,
    wrapped,
    wrapped_quotes,
    wrapped_rules,
)

# In the order that they are shown. The user's rules and words each get a wrapper of their own.
Part = Literal["lead", "rules", "quotes", "notes"]
_USERS = {"rules": wrapped_rules, "quotes": wrapped_quotes}
_LAST_LINE_CHARS = 70  # enough to say that something was left out


class Budget:
    """Collects entries while they fit. `spare` is kept back until it is released."""

    def __init__(self, chars: int, size: int = MAX_HOOK_BYTES, spare: int = 0) -> None:
        self._parts: dict[Part, list[str]] = {part: [] for part in get_args(Part)}
        self._spare = spare
        self.chars = chars - len(wrapped("")) - spare
        self._bytes = size - len(wrapped("")) - spare

    @property
    def room(self) -> int:
        return max(0, min(self.chars, self._bytes))

    def shares(self, tenths: int) -> tuple[int, int]:
        """Two lengths to try for this much of the room, as a character can be three bytes."""
        most = self.room * tenths // 10
        return most, most // 3

    def release(self) -> None:
        """Make the spare room usable."""
        freed = self._spare
        self._spare = 0
        self.chars = self.chars + freed
        self._bytes = self._bytes + freed

    def add(self, text: str, part: Part = "notes", may_take_spare: bool = False) -> bool:
        text = for_agent(text)
        extra = 2
        if part in _USERS and not self._parts[part]:
            parts_lead = self._parts["lead"] and not (self._parts["rules"] or self._parts["quotes"])
            extra += len(_USERS[part]("")) + (len(wrapped("")) + 2 if parts_lead else 0)
        chars = len(text) + extra
        size = len(text.encode()) + extra
        spare = max(0, self._spare - _LAST_LINE_CHARS) if may_take_spare else 0
        if chars > self.chars + spare or size > self._bytes + spare:
            return False
        self._parts[part].append(text)
        self.chars = self.chars - chars
        self._bytes = self._bytes - size
        return True

    def text(self) -> str:
        lead, rules, quotes, notes = ("\n\n".join(texts) for texts in self._parts.values())
        if not (rules or quotes):
            lead, notes = "", "\n\n".join(filter(None, (lead, notes)))
        wrappers = (
            lead and wrapped(lead),
            rules and wrapped_rules(rules),
            quotes and wrapped_quotes(quotes),
            notes and wrapped(notes),
        )
        return "\n\n".join(filter(None, wrappers))
