"""What the user has agreed to send, and where. It is local: no sync or clone can bring it."""

import hashlib
import json
import re
from collections.abc import Container
from dataclasses import dataclass

from lorewell.llm import destinations
from lorewell.llm.destinations import Destination
from lorewell.llm.errors import NotAllowed, NotReady
from lorewell.memory.core.memory import Memory
from lorewell.memory.core.state import insertion
from lorewell.memory.pages.placement import own_project
from lorewell.memory.search.reach import known_project
from lorewell_indexer.errors import Refused
from lorewell_indexer.wiki.paths import fold

GLOBAL = ""  # stands for all that is in no project
_ROUTING = re.compile(
    r"(?:ANTHROPIC|OPENAI)_\w*BASE_URL|CLAUDE_CODE_USE_(?:BEDROCK|VERTEX|FOUNDRY)|CLAUDE_CONFIG_DIR"
)


@dataclass(frozen=True)
class Consent:
    project: str
    provider: str
    origin: str
    time: float


def label(project: str) -> str:
    return f"project {project}" if project else "global and unfiled pages"


def project_of(memory: Memory, path: str) -> str:
    scope = memory.scopes.place(path).scope
    if scope and scope.is_team:  # Consent for global pages says nothing of a repository's.
        return memory.project.project if memory.project and memory.can_see(path) else scope.folder
    return scope.project if scope else GLOBAL


def current_project(memory: Memory) -> str:
    return memory.project.project if memory.project else GLOBAL


def chosen_project(memory: Memory, name: str = "") -> str:
    """Return the named project, or else the caller's, which is created if it has no page yet."""
    if name and memory.scopes.project(name):
        return known_project(memory, name).project
    with memory.change("Start a project") as draft:
        scope = own_project(memory, draft)
        if name and fold(name) != fold(scope.project if scope else GLOBAL):
            return known_project(memory, name).project
    return scope.project if scope else GLOBAL


def disclosure(memory: Memory, *projects: str) -> str:
    """What the user is shown before agreeing."""
    config = memory.config.llm
    lines = [f"For {', '.join(map(label, projects))}, Lorewell will send text to:"]
    for place in destinations.required(config):
        lines.append(f"  {place}")
        if place.provider == "command":
            lines.append("    which passes it to the service that this program is signed in to")
        elif place.key_variable:
            lines.append(f"    with the key in ${place.key_variable}, if that is set")
        if place.url.startswith("http:") and not place.is_loopback:
            lines.append("    over a connection that is not encrypted")
    unasked = [f"sessions at {moment}" for moment in config.consolidate_at]
    if config.improve_every != "0":
        unasked.append(f"finished sessions every {config.improve_every}")
    if config.advisor != "off":
        unasked.append("searches, prompts and the pages that they find")
    return "\n".join(
        [
            *lines,
            "What goes there, with secrets redacted first:",
            "  sessions: prompts, answers, commands, errors, commit subjects and file names",
            "  pages: titles, paths, tags and text",
            "  search queries, and for `bootstrap --llm` the repository's documents and log",
            f"Sent without a command: {'; '.join(unasked) or 'nothing, as the settings stand'}.",
            f"At most {config.daily_tokens:,} tokens a day. `lorewell llm revoke` ends this.",
        ]
    )


def allow(memory: Memory, project: str) -> list[Consent]:
    """Record consent to send a project's text.

    It is for the destinations in `memory.config`, which are those that `disclosure` showed.
    """
    if memory.caller.kind != "person":
        raise Refused("Only a person can allow this, with `lorewell llm allow` or in the app.")
    config = memory.config.llm
    ties = json.dumps(sorted(_ties(memory, project)))
    places = destinations.required(config)
    given = [Consent(fold(project), p.provider, p.origin, memory.now()) for p in places]
    with memory.wiki.state.database.transaction() as db:
        db.execute("DELETE FROM llm_consents WHERE project = ?", [fold(project)])
        for consent in given:
            db.execute(*insertion("INSERT", "llm_consents", vars(consent) | {"ties": ties}))
    memory.wiki.state.set(_route_key(project), _route(memory))
    return given


def revoke(memory: Memory, project: str | None) -> list[str]:
    """Revoke consent for a project or, with None, for all. Return those that had it."""
    named = "FROM llm_consents WHERE ?1 IS NULL OR project = ?1"
    values = [project and fold(project)]
    with memory.wiki.state.database.transaction() as db:
        had = {row["project"] for row in db.execute(f"SELECT project {named}", values)}
        db.execute(f"DELETE {named}", values)
    return sorted(had)


def consents(memory: Memory, place: Destination) -> dict[str, Consent]:
    """Return the consents in force for a destination, by folded project name."""
    sql = "SELECT project, ties, time FROM llm_consents WHERE provider = ? AND origin = ?"
    found = {}
    for project, ties, time in memory.wiki.state.database.rows(sql, [place.provider, place.origin]):
        # A name can pass to another repository, which nobody has agreed to.
        if not (then := json.loads(ties)) or not _ties(memory, project).isdisjoint(then):
            found[project] = Consent(project, place.provider, place.origin, time)
    return found


def covers(memory: Memory, allowed: Container[str], path: str) -> bool:
    """Whether a page may be sent without being named. A model sees no more than an agent does."""
    is_seen = memory.acting(kind="agent").audience.sees(path)
    return is_seen and fold(project_of(memory, path)) in allowed


def require(memory: Memory, place: Destination, projects: set[str]) -> None:
    given = consents(memory, place)
    for project in sorted(projects):
        if fold(project) not in given:
            flag = f"--project {project}" if project else "--global"
            raise NotAllowed(
                f"Nothing was sent: {place.origin} is not allowed for {label(project)}. "
                f"See what would go there with `lorewell llm allow {flag}`."
            )


def check_route(memory: Memory, projects: set[str]) -> None:
    """Refuse to send if the variables that route the agent's program changed since consent.

    The program goes where its variables say, and each repository can set its own.
    """
    here = _route(memory)
    for project in sorted(projects):
        agreed = memory.wiki.state.get(_route_key(project), {})
        if other := [
            name for name in sorted({*here, *agreed}) if here.get(name) != agreed.get(name)
        ]:
            raise NotReady(
                f"Nothing was sent: ${other[0]} has changed since {label(project)} was allowed. "
                "To allow this service instead, run `lorewell llm allow` with it set."
            )


def _route(memory: Memory) -> dict[str, str]:
    """Return the caller's routing variables, hashed because an address may hold a key."""
    return {
        name: hashlib.sha256(value.encode(errors="replace")).hexdigest()
        for name, value in memory.caller.environment.items()
        if value and _ROUTING.fullmatch(name)
    }


def _route_key(project: str) -> str:
    return f"llm:route:{fold(project)}"


def _ties(memory: Memory, project: str) -> set[str]:
    scope = memory.scopes.project(project) if project else None
    return scope.ties if scope else set()
