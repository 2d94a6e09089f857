"""What `install` offers on a terminal: the model, past sessions, and to consolidate new ones."""

import shutil
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

import typer

from lorewell.cli.opening import open_memory, wake_service
from lorewell.cli.output import progress, say, tell
from lorewell.cli.past_sessions import reviewer, summary_lines
from lorewell.hosts.files import shown
from lorewell.importers.discovery import Store, found_stores
from lorewell.importers.findings import findings
from lorewell.importers.importing import import_store
from lorewell.importers.records import Report
from lorewell.llm import consent, destinations
from lorewell.memory.changes import inbox
from lorewell.memory.core.memory import Memory
from lorewell.memory.settings import config_edits
from lorewell.memory.text.plurals import counted
from lorewell.memory.text.redaction import printable
from lorewell.tuning import limit_heaps
from lorewell_indexer.errors import LorewellError
from lorewell_indexer.search.models import has_runtime

_MOMENTS = ["compact", "end"]
_ASKED_PROJECTS = 5
_ASKED_RULES = 8


def offer_model() -> None:
    memory = open_memory()
    if memory.keyword_only or memory.model.present() or not has_runtime():
        return
    tell("\nWith a small model that runs on this machine, search also goes by meaning.")
    if not _agrees(f"Download {memory.model.spec.name} from Hugging Face?"):
        tell("`lorewell model fetch` does it later.")
        return
    try:
        memory.model.fetch()
    except LorewellError as error:  # All else works without it.
        tell(str(error))


def offer(hosts: Sequence[str]) -> None:
    """For the hosts just connected. Each question's default is no."""
    formats = [f"{host}-sessions" for host in hosts]
    reports = [_offer_import(store) for store in found_stores() if store.format in formats]
    imported = [path for report in reports for path in report.added + report.updated]
    if programs := [host for host in destinations.HOSTS if host in hosts and shutil.which(host)]:
        _offer_consolidation(open_memory(), programs, imported)
    if imported:
        _sum_up(open_memory(), imported, [path for report in reports for path in report.learned])


def _offer_import(store: Store) -> Report:
    tell(f"\nThere are {store.title} in {shown(store.path)}.")
    if not _agrees("Import them and learn from them? This uses no LLM."):
        tell(f"`lorewell import {store.format}` does it later.")
        return Report()
    limit_heaps(1)  # Each batch is indexed on new threads.
    memory = open_memory()
    review = reviewer((), asks=True)
    try:
        with progress("Importing") as update:
            report = import_store(memory, store.format, store.paths, False, update, review=review)
    except LorewellError as error:  # The hosts are connected all the same.
        tell(str(error))
        return Report()
    imported = f"Imported {counted(len(report.added) + len(report.updated), 'page')}."
    say(f"{imported} To undo: lorewell undo {report.change}" if report.change else imported)
    if report.interrupted:
        say(f"`lorewell import {store.format}` brings the rest.")
    if report.skipped:
        listing = f"lorewell import {store.format} --dry-run"
        say(f"Skipped {len(report.skipped):,}: `{listing}` says why.")
    if report.change:
        wake_service(memory)
    return report


def _sum_up(memory: Memory, imported: Sequence[str], learned: Sequence[str]) -> None:
    found = findings(memory, imported, learned)
    say("\n".join(summary_lines(found)))
    if found.instructions:
        tell(
            "\nA rule is followed, where a quotation is only heeded. `lorewell inbox` can wait too."
        )
    for lesson in found.instructions[:_ASKED_RULES]:
        if _agrees(f"Make “{lesson.title}” your rule?"):
            inbox.keep(memory.next_request(), lesson.path)


def _offer_consolidation(memory: Memory, programs: Sequence[str], imported: Sequence[str]) -> None:
    """No setting changes until a project is allowed, nor where an LLM is set up already."""
    if memory.config.llm.provider or memory.config.llm.rerank_url:
        return
    tell("\nYour own agent can turn each new session into decisions, rules and gotchas.")
    question = "Have `{}` do that? It counts against that program's plan."
    program = next((name for name in programs if _agrees(question.format(name))), None)
    if program is None:
        return
    projects = _likely_projects(memory, imported)
    if not projects:
        tell("Consent is given for each project, and this folder is none.")
    else:
        tell(consent.disclosure(_as_if_set_up(memory, program), *projects))
    allowed = [name for name in projects if _agrees(f"Allow this for {consent.label(name)}?")]
    if not allowed:
        tell(
            f"Nothing will be sent. To set it up later: `lorewell llm setup --provider command "
            f"--command {program}`, then `lorewell llm allow` in a project."
        )
        return
    for name in set(projects) - set(allowed):
        consent.revoke(memory, name)  # Or one from an earlier setup would outlast this no.
    destinations.set_up(memory.wiki.home, "command", command=program)
    config_edits.store(memory.wiki.home, ["llm", "consolidate_at"], _MOMENTS)
    for name in allowed:
        consent.allow(memory.next_request(), name)
    say(f"`{program}` will consolidate the sessions of {', '.join(allowed)}.")
    say("`lorewell llm test` tries it, and `lorewell llm allow` in another project adds that one.")


def _likely_projects(memory: Memory, imported: Sequence[str]) -> list[str]:
    """This folder's, then those with the most past sessions."""
    busiest = Counter(consent.project_of(memory, path) for path in imported).most_common()
    names = dict.fromkeys([consent.chosen_project(memory), *(name for name, _ in busiest)])
    return [name for name in names if name != consent.GLOBAL][:_ASKED_PROJECTS]


def _as_if_set_up(memory: Memory, program: str) -> Memory:
    """So that the disclosure is of the settings that a yes would store."""
    preview = memory.next_request()
    llm = memory.config.llm
    llm = replace(llm, provider="command", command=program, model="", consolidate_at=_MOMENTS)
    preview.config = replace(memory.config, llm=llm)
    return preview


def _agrees(question: str) -> bool:
    return typer.confirm(printable(question), err=True)
