"""The commands that the service can answer. They answer the same in a command's own process.

An answer has the text for standard output as `output`, and that for standard error as `remarks`.
"""

import json
import shlex
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from lorewell.memory.core.memory import Memory
from lorewell.memory.search import retrieval
from lorewell.memory.text.plurals import counted
from lorewell.memory.text.redaction import printable
from lorewell.memory.validity.staleness import is_warning
from lorewell.service.searching import answer_search
from lorewell_indexer.errors import Invalid
from lorewell_indexer.wiki.fields import Value, given_items
from lorewell_indexer.wiki.page import decode, plain_lines
from lorewell_indexer.wiki.paths import is_canvas

if TYPE_CHECKING:
    from lorewell.memory.pages.updates import Receipt

Answer = dict[str, str]


@dataclass(frozen=True)
class NewPage:
    """The options of `add`."""

    body: str | bytes  # bytes from standard input
    title: str
    page_type: str = ""
    project: str = ""
    everywhere: bool = False
    team: bool = False
    tags: list[str] | None = None
    files: list[str] | None = None
    expires: str = ""
    tier: str = ""
    supersedes: list[str] | None = None
    pin: bool = False
    sets: list[str] | None = None
    reason: str = ""
    keep_secrets: bool = False
    as_json: bool = False

    def fields(self) -> dict[str, Value | None]:
        named: dict[str, Value | None] = {
            "type": self.page_type or None,
            "tags": self.tags,
            "files": [glob for given in self.files or () for glob in given_items(given)],
            "expires": self.expires,
            "tier": self.tier,
            "pinned": "true" if self.pin else None,
        }
        return named | header_pairs(self.sets)


def answer_add(memory: Memory, options: Mapping[str, Any]) -> Answer:
    from lorewell.memory.pages import additions  # Reading needs no YAML writer.

    page = NewPage(**options)
    if page.team and page.everywhere:
        raise Invalid("A page is either the team's or global. Choose one.")
    memory = memory.acting(redacts=not page.keep_secrets)
    saved = additions.add(
        memory,
        page.title,
        page.body if isinstance(page.body, str) else piped_text(page.body),
        fields=page.fields(),
        scope="team" if page.team else "global" if page.everywhere else "",
        project=page.project,
        supersedes=page.supersedes or (),
        reason=page.reason,
    )
    return answer_saved(memory, saved, page.as_json)


def answer_saved(memory: Memory, saved: "Receipt", as_json: bool, compares: bool = True) -> Answer:
    """Report what was saved, and the pages that it may repeat or contradict."""
    from lorewell.memory.learning.spoken import note_behind
    from lorewell.memory.upkeep.save_advice import SaveAdvice, advice_for

    note_behind(memory, saved.path)
    # By words alone, as the model would take longer to load than the save did.
    after = advice_for(memory.acting(keyword_only=True), saved) if compares else SaveAdvice()
    data = vars(saved) | vars(saved.outcome) | {"nearby": [p.as_json() for p in after.neighbours]}
    del data["outcome"]
    remarks = [*saved.remarks, *after.advice]
    if saved.redactions:
        redacted = counted(saved.redactions, "secret")
        remarks.append(f"{redacted} redacted. --keep-secrets turns that off.")
    remarks += map(str, after.neighbours)
    if after.neighbours:
        both = shlex.join([saved.path, after.neighbours[0].entry.path])
        if not after.neighbours[0].is_shared:
            remarks.append(f"If this replaces it: lorewell resolve {both}")
        if after.contradicted:
            remarks.append(f"If both hold: lorewell link {both}")
    outcome = "Saved" if saved.changed else "Nothing changed in"
    text = json.dumps(data) if as_json else f"{outcome} {saved.path}, revision {saved.revision}"
    return _answer(text, remarks)


def answer_show(memory: Memory, options: Mapping[str, Any]) -> Answer:
    shown = retrieval.read(memory, options["ref"])
    page = shown.page
    if options.get("as_json"):
        data = {
            "path": page.path,
            "title": page.title,
            "type": page.type,
            "tags": page.tags,
            "body": page.body,
            "revision": page.revision,
            "links": shown.links,
            "backlinks": shown.backlinks,
            "id": page.fields.text("id"),
            "header": page.fields,
            "problem": page.problem,
            "cautions": shown.cautions,
            "team": shown.place.is_team,
        }
        return _answer(json.dumps(data))
    linked = f"; linked from {', '.join(shown.backlinks)}" if shown.backlinks else ""
    warnings = (f"! {caution}" for caution in shown.cautions if is_warning(caution))
    text = plain_lines(page.body if is_canvas(page.path) else page.text).rstrip()
    return _answer(text, [f"\n{page.path}, revision {page.revision}{linked}", *warnings])


def header_pairs(sets: Sequence[str] | None) -> dict[str, Value | None]:
    if bad := next((pair for pair in sets or () if "=" not in pair), None):
        raise Invalid(f"--set needs KEY=VALUE, not {bad!r}. To remove a key, use --unset.")
    return {key.strip(): value for key, _, value in (pair.partition("=") for pair in sets or ())}


def piped_text(data: bytes) -> str:
    try:
        return decode(data).removeprefix("\ufeff")
    except Invalid as error:
        raise Invalid(f"The input cannot be saved: {error}.") from None


def _answer(output: str, remarks: Iterable[str] = ()) -> Answer:
    lines = "".join(f"{printable(remark)}\n" for remark in remarks)
    return {"output": f"{printable(output)}\n" if output else "", "remarks": lines}


COMMANDS: dict[str, Callable[[Memory, Mapping[str, Any]], Answer]] = {
    "search": answer_search,
    "show": answer_show,
    "add": answer_add,
}
