"""The dialogue around an import of sessions: where they go, and what they turned out to hold."""

import os
import shlex
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

import typer

from lorewell.cli.output import pause_progress, table, tell
from lorewell.hosts.files import shown
from lorewell.importers.findings import Findings, Lesson
from lorewell.importers.records import Grouping, Review
from lorewell.memory.core.scopes import scope_name
from lorewell.memory.text.plurals import counted
from lorewell.memory.text.times import local_day
from lorewell_indexer.errors import Invalid
from lorewell_indexer.wiki.paths import is_under

_LISTED = 8


def reviewer(corrections: Sequence[str], asks: bool) -> Review:
    """Applies each FOLDER=PROJECT and then, if it `asks`, what is typed."""
    pairs = list(map(_pair, corrections))

    def review(groups: list[Grouping]) -> list[Grouping]:
        for folder, project in pairs:
            groups = _corrected(groups, folder, project)
        while asks:
            pause_progress()
            tell("\n".join(["", *grouping_lines(groups)]))
            question = "Enter accepts that. To correct it, type NUMBER=PROJECT or FOLDER=PROJECT"
            if not (answer := typer.prompt(question, "", show_default=False, err=True).strip()):
                break
            try:
                groups = _corrected(groups, *_pair(answer))
            except Invalid as error:
                tell(str(error))
        return groups

    return review


def grouping_lines(groups: Sequence[Grouping]) -> list[str]:
    lines = ["Some sessions ran in folders that are gone. They go to:"] if groups else []
    for number, group in enumerate(groups, 1):
        first, *others = group.folders
        more = f" and {counted(len(others), 'more folder')}" if others else ""
        sessions = counted(sum(group.folders.values()), "session")
        lines.append(f"  {number}. {group.project}, by {_in_words(group.evidence)}")
        lines.append(f"     {sessions} from {shown(Path(first))}{more}")
    return lines


def summary_lines(found: Findings) -> Iterator[str]:
    rows = [
        (p.name or "(none)", counted(p.sessions, "session"), _span(p.first, p.last))
        for p in found.projects
    ]
    yield from _section("Projects:", table(rows))
    heading = "What you laid down, or asked for again and again. Agents now hear it in your words:"
    yield from _section(heading, list(map(_lesson_line, found.instructions)))
    heading = "Errors that kept coming back. An agent that meets one is told the cure:"
    yield from _section(heading, list(map(_lesson_line, found.fixes)))
    if found.example:
        top, file = found.example
        enter = "" if top == Path.cwd() else f"cd {shlex.quote(os.path.relpath(top))} && "
        command = f"{enter}lorewell why {shlex.quote(file)}"
        yield from _section("To see what they say about a file of yours:", [command])


def _section(heading: str, lines: list[str]) -> Iterator[str]:
    if lines:
        yield from ("", heading, *(f"  {line}" for line in lines[:_LISTED]))
    if lines[_LISTED:]:
        yield f"  and {len(lines) - _LISTED:,} more"


def _in_words(evidence: list[str]) -> str:
    first, *others = evidence
    *earlier, last = [first, *(each.removeprefix("their ") for each in others)]
    return f"{', '.join(earlier)} and {last}" if earlier else last


def _span(first: float, last: float) -> str:
    return " to ".join(dict.fromkeys(map(local_day, (first, last))))


def _lesson_line(lesson: Lesson) -> str:
    about = filter(None, (lesson.project, f"{lesson.times} times" if lesson.times > 1 else ""))
    return f"{lesson.title} ({', '.join(about)})".removesuffix(" ()")


def _pair(text: str) -> tuple[str, str]:
    folder, _, project = text.rpartition("=")
    if not (folder.strip() and project.strip()):
        raise Invalid(f"{text!r} names no project. Write it as FOLDER=PROJECT.")
    return folder.strip(), scope_name(project.strip())


def _corrected(groups: list[Grouping], what: str, project: str) -> list[Grouping]:
    """`what` is a group's number, or a folder that holds some of the folders."""
    start = os.path.abspath(os.path.expanduser(what))
    chosen: dict[str, int] = {}
    for number, group in enumerate(groups, 1):
        chosen |= {
            f: n for f, n in group.folders.items() if what == str(number) or is_under(f, start)
        }
    if not chosen:
        raise Invalid(f"No session ran in a folder that is gone under {what}. See --dry-run.")
    rest = (
        replace(group, folders={f: n for f, n in group.folders.items() if f not in chosen})
        for group in groups
    )
    return [*(group for group in rest if group.folders), Grouping(project, chosen, ["your word"])]
