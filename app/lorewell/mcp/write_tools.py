"""The tools that save and forget pages, and hand work on."""

from dataclasses import replace
from typing import Annotated, Literal

from lorewell.mcp.arguments import Lines, Names, in_project
from lorewell.mcp.tool import Tool
from lorewell.memory.core.memory import Memory
from lorewell.memory.learning.spoken import note_behind
from lorewell.memory.mail import handoffs
from lorewell.memory.pages import additions, relations, removal, updates
from lorewell.memory.pages.updates import Receipt
from lorewell.memory.search.refs import resolve
from lorewell.memory.sessions.reassignment import working_project
from lorewell.memory.text.agent_text import ago, wrapped
from lorewell.memory.upkeep.save_advice import advice_for
from lorewell_indexer.errors import Invalid
from lorewell_indexer.wiki.fields import Value

_PROPOSED = "Proposed, not yet in effect: it waits in the user's review inbox."
_SETTLING = (
    "If this replaces one of these, call memory_write with this page as `ref` and that one in "
    "`supersedes`."
)
_BOTH_HOLD = " If both hold, put it in `related`. Until then both are marked as contradicting."
_MAX_LISTED = 20


def memory_write(
    memory: Memory,
    title: str = "",
    body: str | None = None,
    type: str | None = None,
    description: str | None = None,
    scope: Literal["project", "global", "persona", "team"] | None = None,
    tags: Names | None = None,
    files: Annotated[Names | None, "Globs that recall it"] = None,
    expires: Annotated[str | None, "A date, or 7d"] = None,
    supersedes: Annotated[Names | None, "Pages it replaces"] = None,
    pinned: bool | None = None,
    priority: Annotated[int | None, "1-10"] = None,
    basis: Annotated[
        Literal["human", "observed", "derived", "unknown"] | None, "human only if the user said so"
    ] = None,
    basis_note: Annotated[str | None, "The evidence"] = None,
    check: Annotated[str | None, "What to verify first"] = None,
    check_until: str | None = None,
    tier: Literal["short", "mid", "long"] | None = None,
    entities: Annotated[Names | None, "Names it is about"] = None,
    refs: Annotated[Names | None, "URLs or tickets"] = None,
    commands: Annotated[Lines | None, "Commands that recall it"] = None,
    related: Names | None = None,
    contradicts: Names | None = None,
    derived_from: Names | None = None,
    reason: Annotated[str, "Why, for history"] = "",
    ref: str = "",
    revision: Annotated[str, "As last read"] = "",
    append: str = "",
    section: Annotated[str, "What `body` replaces"] = "",
    project: str = "",
) -> str:
    """Save one thing that later sessions should know, and why; not what the code or git already
    says. `title` states it. `type`: decision, rule, gotcha, procedure, preference, feedback, fact,
    reference, blocker, abandoned or note. `scope`: team only if asked. To edit give `ref`, and
    `append`, any field, or `body` with `revision`."""
    memory = _placed(memory, project)
    if scope == "team":
        if project and memory.project != memory.acting(project="").project:
            raise Invalid("The team scope is this folder's repository. Leave `project` out.")
        memory = memory.acting(writes_for_team=True)
    given: dict[str, Value | None] = {
        "type": type,
        "description": description,
        "tags": tags,
        "files": files,
        "expires": expires,
        "tier": tier,
        "entities": entities,
        "refs": refs,
        "commands": commands,
        "basis": basis,
        "basis_note": basis_note,
        "check": check,
        "check_until": check_until,
        "pinned": None if pinned is None else str(pinned).lower(),
        "priority": None if priority is None else str(priority),
    }
    # An empty value removes its key.
    fields = {key: value or None for key, value in given.items() if value is not None}
    links = {"related": related, "contradicts": contradicts, "derived_from": derived_from}
    if not ref:
        if revision or append or section:
            raise Invalid("Give `ref` to change a page, or `title` and `body` to make one.")
        saved = additions.add(
            memory,
            title,
            body or "",
            fields=fields,
            scope=scope or "",
            supersedes=supersedes or (),
            links={key: pages for key, pages in links.items() if pages},
            reason=reason,
        )
        return _receipt(memory, saved, "Saved" if body else "Saved, with no body,")
    fields |= {"title": title} if title else {}
    fields |= {key: None for key, pages in links.items() if pages == []}
    with memory.change(reason=reason) as draft:
        _check_scope(memory, ref, scope)
        edited = updates.edit(
            memory, ref, fields=fields, body=body, append=append, section=section, revision=revision
        )
        for old in supersedes or ():
            relations.supersede(memory, draft, edited.path, resolve(memory, old))
        for key, pages in links.items():
            for page in pages or ():
                relations.add_link(memory, draft, edited.path, key, resolve(memory, page))
        saved = replace(updates.receipt(draft, edited.path), remarks=edited.remarks)
    return _receipt(memory, saved, "Updated" if saved.changed else "Nothing to change in")


def memory_forget(
    memory: Memory, ref: str, reason: str = "", revision: str = "", project: str = ""
) -> str:
    """Archive a wrong or unwanted page. To replace one, use memory_write
    with `supersedes`."""
    memory = in_project(memory, project)
    plan = removal.archive(memory, [ref], reason, revision)
    if plan.outcome.proposal:
        return _PROPOSED
    return " ".join(f"Archived {old} as {new}." for old, new in plan.moves.items())


def memory_handoff(
    memory: Memory,
    action: Literal["begin", "list", "show", "accept", "cancel"],
    summary: str = "",
    next_steps: Lines | None = None,
    open_questions: Lines | None = None,
    id: str = "",
    shared: Annotated[bool, "For teammates too"] = False,
    project: str = "",
) -> str:
    """Pass unfinished work to the next session here. begin: leave a `summary`.
    show, cancel: by `id`. accept: claim `id`, or the one waiting."""
    memory = _placed(memory, project) if action == "begin" else in_project(memory, project)
    if action == "begin":
        left = handoffs.begin(memory, summary, next_steps or (), open_questions or (), shared)
        return f"Left handoff {left.id} at {left.path}. The next session here gets it."
    if action == "list":
        pending = handoffs.list_handoffs(memory, all=not memory.caller.is_placed)
        lines = "\n".join(
            f"- {h.id} from {h.creator}, {ago(memory.now() - h.created)}: {h.title} ({h.path})"
            for h in pending[:_MAX_LISTED]
        )
        return f"{len(pending)} pending:\n{wrapped(lines)}" if pending else "No handoff is pending."
    if action == "accept":
        taken = handoffs.accept(memory, id) if id else handoffs.claim(memory)
        return wrapped(handoffs.handoff_text(memory, taken)) if taken else "No handoff is waiting."
    if not id:
        raise Invalid("Give the handoff's `id`. The list action shows them.")
    if action == "cancel":
        return f"Cancelled handoff {handoffs.cancel(memory, id).id}."
    found = handoffs.get(memory, id)
    return f"It is {found.status}.\n{wrapped(handoffs.handoff_text(memory, found))}"


def _placed(memory: Memory, project: str) -> Memory:
    return in_project(memory, project or working_project(memory), may_be_new=True)


def _check_scope(memory: Memory, ref: str, scope: str | None) -> None:
    own = memory.scopes.place(resolve(memory, ref)).scope if scope else None
    actual = own and ("persona" if own.persona else "project" if own.project else "global")
    if scope and scope != ("team" if own and own.is_team else actual):
        raise Invalid("A change cannot move a page. Write one in that scope that `supersedes` it.")


def _receipt(memory: Memory, saved: Receipt, verb: str) -> str:
    if saved.outcome.proposal:
        return _PROPOSED
    note_behind(memory, saved.path)
    known = f"id {saved.id}, " if saved.id else ""
    lines = [f"{verb} {saved.title} at {saved.path} ({known}revision {saved.revision})."]
    lines += saved.remarks
    if saved.redactions:
        lines.append(f"Secrets redacted: {saved.redactions}.")
    after = advice_for(memory, saved)
    lines += after.advice
    if after.neighbours:
        lines.append(_SETTLING + (_BOTH_HOLD if after.contradicted else ""))
        lines.append(wrapped("\n".join(f"- {page}" for page in after.neighbours)))
    return "\n".join(lines)


_HANDOFF_ACTIONS = {
    **dict.fromkeys(("summary", "next_steps", "open_questions", "shared"), ("begin",)),
    "id": ("show", "accept", "cancel"),
}
TOOLS = (
    Tool(memory_write),
    Tool(memory_forget),
    Tool(memory_handoff, actions_using=_HANDOFF_ACTIONS, reports=("list", "show")),
)
