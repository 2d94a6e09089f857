"""Checks every part of an installation. One part failing does not keep the others from a check."""

import shutil
import sqlite3
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import Literal

from lorewell.client import locations, servers, wire
from lorewell.hosts.checks import Check, hook_errors, host_checks, servers_in_use
from lorewell.memory.admin import neighbours, projects, splits, state_health, switches, tokens
from lorewell.memory.admin.wikis import local_caller, open_wiki
from lorewell.memory.changes import health, inbox
from lorewell.memory.core.identity import identify
from lorewell.memory.core.index_jobs import is_index_temporary
from lorewell.memory.core.memory import Memory, begin_request
from lorewell.memory.pages import placement
from lorewell.memory.sessions.capture_policy import Policy
from lorewell.memory.settings.config import config_file, load_config
from lorewell.memory.sync.outgoing import check_no_filter
from lorewell.memory.sync.remote import sync_state
from lorewell.memory.text.plurals import counted, listed
from lorewell.memory.text.redaction import redactor_for
from lorewell.memory.upkeep import status
from lorewell.server_client.link import Link, Post
from lorewell.server_client.spool import Spool
from lorewell.service import listener
from lorewell_indexer.errors import LorewellError, Refused
from lorewell_indexer.wiki_history.git import GitError

_NAMED_FILES = 5
_FIX = "Run `lorewell doctor --fix`."
_MOST_ROUNDS = 3


@dataclass(frozen=True)
class Mendable(Check):
    """A finding that can be mended with nothing lost."""

    repair: Callable[[], str] = field(kw_only=True)  # it says what it did


def mend() -> tuple[list[Check], list[Check]]:
    """Returns what was mended, and the checks as they stand afterwards."""
    mended: list[Check] = []
    failed: list[Check] = []
    tried: set[str] = set()
    checks = examine()
    for _ in range(_MOST_ROUNDS):  # One repair may bring another finding to light.
        due = [c for c in checks if isinstance(c, Mendable) and c.message not in tried]
        if not due:
            break
        for check in due:
            tried.add(check.message)
            try:
                mended.append(replace(check, advice=check.repair()))
            except (LorewellError, OSError, sqlite3.Error) as error:
                failed.append(Check(check.name, "problem", f"It could not be mended: {error}"))
        checks = examine()
    left = {check.message for check in checks}
    return [check for check in mended if check.message not in left], checks + failed


def next_step(check: Check) -> str:
    lacks_fix = isinstance(check, Mendable) and _FIX not in check.advice
    return f"{check.advice} {_FIX}".strip() if lacks_fix else check.advice


def examine() -> list[Check]:
    checkout = identify(locations.working_folder()).checkout
    checks = _tried("config", _config)
    urls = servers_in_use(checkout)
    if not urls or locations.chosen_wiki() or Path(locations.wiki()).exists():
        checks += _tried("wiki", partial(_with_wiki, checks[0].status == "ok"))
        checks += _tried("service", _service)
    for url in urls:
        checks += _tried("server", partial(_server, Link(url)))
    return [*checks, *_tried("hosts", partial(host_checks, checkout)), *hook_errors()]


def _tried(name: str, check: Callable[[], Iterable[Check]]) -> list[Check]:
    checks: list[Check] = []
    try:
        checks.extend(check())
    except (LorewellError, OSError, sqlite3.Error) as error:
        checks.append(Check(name, "problem", str(error)))
    return checks


def _finding(
    name: str, message: str, advice: str, repair: Callable[[], str] | None, blocks: bool = True
) -> Check:
    status: Literal["problem", "warning"] = "problem" if blocks else "warning"
    if repair is None:
        return Check(name, status, message, advice)
    return Mendable(name, status, message, advice, repair=repair)


def _config() -> Iterator[Check]:
    home = Path(locations.home())
    rules = load_config(home).redaction
    file = config_file(home)
    redactor_for(tuple(rules.patterns), tuple(rules.allow), True)
    yield Check("config", "ok", str(file) if file.exists() else "The defaults.")


def _with_wiki(has_config: bool) -> Iterator[Check]:
    if locations.chosen_wiki() is None and not Path(locations.wiki()).exists():
        yield Check("wiki", "warning", "There is no wiki yet.", "Run `lorewell init`.")
        return
    memory = begin_request(open_wiki(create=False), local_caller())
    if not has_config:
        yield Check("wiki", "warning", "It cannot be checked until the config is corrected.")
        return
    parts = {
        "wiki": _pages,
        "inbox": _inbox,
        "git": _git,
        "project": _project,
        "sync": _sync,
        "state": _state,
        "tokens": _tokens,
        "llm": _llm,
    }
    for name, part in parts.items():
        yield from _tried(name, partial(part, memory))


def _pages(memory: Memory) -> Iterator[Check]:
    memory.wiki.refresh()
    found = status.status(memory)
    yield Check("wiki", "ok", f"{found.wiki}, {counted(found.pages, 'page')}.")
    if found.read_only:
        yield Check("wiki", "problem", f"It is read-only: {found.read_only}.")
    for problem in found.problems[:_NAMED_FILES]:
        yield Check("wiki", "warning", f"{problem.path}: {problem.message}.")
    if more := len(found.problems[_NAMED_FILES:]):
        yield Check("wiki", "warning", f"{more:,} more like that.", "Run `lorewell status`.")
    if count := health.count_leftovers(memory):
        message = f"Interrupted saves have left {counted(count, 'temporary file')}."
        yield Mendable("wiki", "warning", message, repair=partial(health.remove_leftovers, memory))
    if away := [p for p in memory.wiki.root.rglob(".*.md.icloud") if p.is_file()]:
        message = f"{counted(len(away), 'page')} in iCloud and not on this disk cannot be recalled."
        yield Check("wiki", "warning", message, 'In Finder, choose "Keep Downloaded" for the wiki.')
    is_meant = found.mode == "hybrid" or memory.keyword_only
    message = f"{found.mode.capitalize()} search: {found.mode_reason}."
    yield Check("model", "ok" if is_meant else "warning", message)


def _inbox(memory: Memory) -> Iterator[Check]:
    if waiting := inbox.count(memory):
        advice = "Run `lorewell inbox`. A rule is yours only once you keep it."
        yield Check("inbox", "ok", f"Waiting for you: {counted(waiting, 'item')}.", advice)


def _tokens(memory: Memory) -> Iterator[Check]:
    limited = [token.name for token in tokens.list_tokens(memory.wiki) if token.access != "admin"]
    if limited:
        message = f"Each token but an admin's reads only its own sessions: {listed(limited)}."
        advice = "To share a project's, set `sessions: shared` in its _project.md."
        yield Check("tokens", "ok", message, advice)


def _llm(memory: Memory) -> Iterator[Check]:
    if not memory.config.llm.provider:
        return
    from lorewell.llm import consent, destinations  # Their imports are slow.

    place = destinations.chat(memory.config.llm)
    if place.provider == "command":
        yield Check("llm", "ok", f"{place}.")
        try:
            consent.check_route(memory, set(consent.consents(memory, place)))
        except LorewellError as error:
            yield Check("llm", "warning", str(error))
    elif place.key_variable:
        yield Check("llm", "ok", f"{place}, with the key in ${place.key_variable}.")
    else:
        advice = "If it needs one, run `lorewell llm setup` again with --key-variable."
        yield Check("llm", "ok", f"{place} is sent no key.", advice)


def _state(memory: Memory) -> Iterator[Check]:
    wiki = memory.wiki
    found = [_finding("state", **vars(each)) for each in state_health.problems(wiki)]
    yield from found or [Check("state", "ok", f"The local state in {wiki.local} is sound.")]
    if is_index_temporary(memory):
        message = "The index is built anew by each process, as its folder cannot be written."
        yield Check("state", "warning", message, f"Make room in {wiki.home}, or allow writing.")


def _git(memory: Memory) -> Iterator[Check]:
    if not shutil.which("git"):
        yield Check("git", "problem", "git is missing, so nothing can be undone.", "Install git.")
        return
    found = [_finding("git", **vars(each)) for each in health.problems(memory)]
    yield from found or [Check("git", "ok", "History has every change made through Lorewell.")]


def _project(memory: Memory) -> Iterator[Check]:
    yield from _splits(memory)
    identity = memory.identity
    project = memory.project
    said = f"This folder is in {project.project}." if project else "None for this folder yet."
    yield Check("project", "ok", said)
    if identity and not project and memory.folder_in_wiki is None:
        if near := neighbours.neighbours(identity, memory.wiki):
            advice = "To share one's memory, name it as `project` in a .lorewell.toml here."
            yield Check("project", "ok", f"Near it: {neighbours.named(near, identity)}.", advice)
    elif identity and project and placement.has_new_remote(memory):
        message = f"{project.file} does not list this clone's new remote, {identity.remote}."
        advice = "Other clones miss the project until the next write here adds it."
        yield Mendable("project", "warning", message, advice, repair=partial(_add_remote, memory))
    if identity and (marker := identity.marker):
        for mistake in marker.mistakes():
            yield Check("project", "problem", f"{marker.file}: {mistake}.", "Correct it there.")
    if not switches.is_on(memory):
        yield Check("project", "warning", "Memory is off here.", "See `lorewell on --help`.")
    if problem := Policy(memory).problem():
        yield Check("project", "problem", f"{problem}.", "Until then no path is captured.")
    if claims := projects.waiting_claims(memory):
        wanted = " and ".join(f"the {key} {value}" for key, value in claims.items())
        advice = "If that is right, run `lorewell project approve`."
        yield Check("project", "warning", f"This folder's marker file claims {wanted}.", advice)


def _splits(memory: Memory) -> Iterator[Check]:
    def join() -> str:
        return f"Joined. `lorewell undo {splits.join(memory, found)}` takes it back."

    if found := splits.find_splits(memory):
        lines = (
            f"{listed(part.project for part in s.parts)} belong to {s.project}, {s.cause}."
            for s in found
        )
        advice = "An agent in one misses the others' memory."
        yield Mendable("project", "warning", " ".join(lines), advice, repair=join)


def _add_remote(memory: Memory) -> str:
    with memory.change("Follow a changed remote") as draft:
        placement.own_project(memory, draft)
    return "Added."


def _sync(memory: Memory) -> Iterator[Check]:
    try:
        check_no_filter(memory.wiki)
    except Refused as error:
        yield Check("sync", "problem", str(error))
    except GitError:  # The check of history names that.
        pass
    if (state := sync_state(memory.wiki)) is None:
        yield Check("sync", "ok", "No remote is set.")
    elif state.last_error:
        yield Check("sync", "warning", state.summary, "Run `lorewell sync`.")
    else:
        yield Check("sync", "ok", state.summary)


def _server(link: Link) -> Iterator[Check]:
    if waiting := len(Spool(link).waiting()):
        yield Check("server", "warning", f"Waiting for {link.url}: {counted(waiting, 'request')}.")
    if not servers.token_for(link.url):
        advice = f"Run `lorewell install --server {link.url} --token TOKEN`."
        yield Check("server", "problem", f"No token is kept for {link.url}.", advice)
        return
    link.send(Post("/mcp", {"jsonrpc": "2.0", "id": 1, "method": "tools/list"}))
    yield Check("server", "ok", f"{link.url} answers, and accepts this machine's token.")


def _service() -> Iterator[Check]:
    wiki = locations.wiki()
    if (pid := listener.running_pid(locations.home(), wiki)) is None:
        off = locations.service_is_off()
        yield Check("service", "ok", "Off, as asked." if off else "Idle; an agent will start it.")
    elif said := wire.ask(wiki, {"kind": "status"}, 5, 5):
        yield Check("service", "ok", f"Running as process {pid}: {said.get('watcher', '')}.")
    else:
        advice = "Run `lorewell service stop`; the next agent starts a new one."
        yield Check("service", "problem", f"Process {pid} does not answer.", advice)
