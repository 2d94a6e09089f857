"""Puts each recalled page in the wrapper that says who wrote it: rules, quotes or notes."""

from collections.abc import Sequence

from lorewell.memory.core.audiences import is_quotation
from lorewell.memory.core.memory import Memory
from lorewell.memory.text.budget import Budget
from lorewell.memory.validity import quotations, whose_rule
from lorewell_indexer.wiki.page import Entry


class Wrappers:
    def __init__(self, memory: Memory, entries: Sequence[Entry]) -> None:
        self._rules = whose_rule.users_rules(memory, entries)
        self._behind = quotations.behind(memory, entries)

    def add(self, budget: Budget, entry: Entry, text: str, may_take_spare: bool = False) -> bool:
        """Add a page's text to the budget in the right wrapper, and return whether it fitted.

        A rule that an agent saved is a note, and the user's words behind it are quoted.
        """
        if entry.path in self._rules:
            return budget.add(text, "rules", may_take_spare)
        if is_quotation(entry):
            return budget.add(text, "quotes", may_take_spare)
        if (is_added := budget.add(text, "notes", may_take_spare)) and entry.path in self._behind:
            said = f"{self._behind[entry.path]}\nThe agent's note of it is below: {entry.path}"
            budget.add(said, "quotes", may_take_spare=True)
        return is_added
