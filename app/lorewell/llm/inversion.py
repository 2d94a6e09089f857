"""Notices a claim that says the opposite of the words that it cites. It reads English only.

A false alarm costs a look in the inbox and a miss plants a false rule, so it leans to the alarm.
"""

from dataclasses import dataclass, field

from lorewell.memory.search.contradictions.wording import Statement, disagreement
from lorewell.memory.text.claims import claims_in, sentences


@dataclass
class _Stance:
    """A text's word stems, grouped by whether it denies or affirms them."""

    targets: set[str] = field(default_factory=set)  # what each denial is about
    denied: set[str] = field(default_factory=set)  # all in a clause that denies
    affirmed: set[str] = field(default_factory=set)


def inverts(claim: str, cited: str) -> bool:
    """Whether one turns down what the other only affirms, or they disagree as two pages might."""
    ours = _stance(claim)
    theirs = _stance(cited)
    for one, other in ((ours, theirs), (theirs, ours)):
        if (one.targets - one.affirmed) & (other.affirmed - other.denied):
            return True
    return bool(disagreement(Statement("", claim), Statement("", cited)))


def _stance(text: str) -> _Stance:
    stance = _Stance()
    for line in text.splitlines():
        for claim in (claim for sentence in sentences(line) for claim in claims_in(sentence)):
            if claim.denies:
                stance.targets.add(claim.target)
                stance.denied |= claim.words
            elif not claim.is_aside:
                stance.affirmed |= claim.words
    return stance
