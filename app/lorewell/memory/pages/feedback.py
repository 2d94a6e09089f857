"""What readers say about a page: how it served them, and that it is still true."""

from dataclasses import dataclass, replace

from lorewell.memory.core.memory import Memory
from lorewell.memory.pages.updates import Receipt, receipt, set_header
from lorewell.memory.search import reader, refs
from lorewell.memory.text.times import expiry_text
from lorewell.memory.validity import usage
from lorewell.memory.validity.checkouts import Checkouts
from lorewell.memory.validity.staleness import is_overdue
from lorewell_indexer.errors import Invalid
from lorewell_indexer.wiki.fields import Value
from lorewell_indexer.wiki.page import Entry

VERDICTS = ("helpful", "not_helpful", "stale", "wrong")
_FLAGS = ("stale", "wrong")
_STEP = 0.25
_LOWEST = 0.25
_HIGHEST = 2.0


@dataclass(frozen=True)
class Feedback:
    path: str
    title: str
    verdict: str
    salience: float
    flagged: bool


def give(memory: Memory, ref: str, verdict: str, reason: str = "") -> Feedback:
    """Record a verdict on a page. Of an unfiled page or a team's, only the rank changes."""
    verdict = "_".join(verdict.lower().replace("-", " ").split())
    if verdict not in VERDICTS:
        raise Invalid(f"A verdict is one of {', '.join(VERDICTS)}, not {verdict!r}.")
    memory.check_writable()
    page = reader.read(memory, ref)
    place = memory.scopes.place(page.path)
    flags = verdict in _FLAGS and place.is_filed and not place.is_team
    if flags:
        summary = f"Flag {page.path} as {verdict}"
        with memory.change(summary, reason=reason, reviewed=False) as draft:
            set_header(draft, page.path, {"flag": verdict})
    if verdict == "helpful":
        usage.record_use(memory, [page])
    else:
        usage.forfeit(memory, [page])
    step = {"helpful": _STEP, "not_helpful": -_STEP}.get(verdict, -_HIGHEST)
    usage.revise(
        memory,
        [page],
        lambda _, use: replace(use, salience=min(_HIGHEST, max(_LOWEST, use.salience + step))),
    )
    salience = usage.uses(memory, [page])[page.path].salience
    return Feedback(page.path, page.title, verdict, salience, flags)


def confirm(memory: Memory, ref: str, until: str = "") -> Receipt:
    """Say that a page holds for the code as it is now. `until` is when to check it again."""
    with memory.change() as draft:
        page = draft.page(refs.resolve(memory, ref))
        if not memory.scopes.place(page.path).is_filed:
            raise Invalid(f"{page.path} is not filed in a scope, so it needs no confirming.")
        fields: dict[str, Value | None] = {"flag": None}
        if page.fields.get("files") and (commit := _head(memory, page)):
            fields["confirmed"] = commit
        if until or is_overdue(page, memory.now()):
            fields["check_until"] = expiry_text(until, memory.now()) if until else None
        set_header(draft, page.path, fields)
        draft.describe(f"Confirm {page.path}")
        done = receipt(draft, page.path)
    if page.fields.get("flag") and not done.outcome.proposal:
        usage.revise(memory, [page], lambda _, use: replace(use, salience=max(1, use.salience)))
    return done


def _head(memory: Memory, entry: Entry) -> str:
    """The HEAD commit of the page's code. "" if it never had one and has no repository here."""
    if checkout := Checkouts(memory).of(entry):
        return checkout.head[:12]
    if entry.fields.get("confirmed"):
        raise Invalid(
            f"The code that {entry.path} is about was not found. Confirm it from its repository."
        )
    return ""
