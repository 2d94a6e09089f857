"""What imported sessions turned out to hold, for the summary that ends an import."""

import os
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from lorewell.memory.core.memory import Memory
from lorewell.memory.learning.rules import OFTEN_ASKED
from lorewell.memory.sessions.session_pages import CHANGED
from lorewell_indexer.wiki.page import Entry

_TRIED_FILES = 30
# Every session changes these, and none for a reason of its own.
_DULL_ENDINGS = (".md", ".json", ".lock", ".yaml", ".yml", ".toml", ".txt", ".sum", ".mod")


@dataclass(frozen=True)
class Project:
    name: str  # nothing for the sessions that belong to none
    sessions: int
    first: float
    last: float


@dataclass(frozen=True)
class Lesson:
    path: str
    project: str
    title: str
    times: int


@dataclass(frozen=True)
class Findings:
    projects: list[Project]  # the busiest first
    instructions: list[Lesson]  # the most repeated first
    fixes: list[Lesson]
    example: tuple[Path, str] | None  # a checkout, and a file in it that has a history to tell


def findings(memory: Memory, imported: Sequence[str], learned: Sequence[str]) -> Findings:
    pages: dict[str, list[Entry]] = defaultdict(list)
    for page in memory.lookup.entries(imported):
        pages[_project_of(memory, page)].append(page)
    projects = [
        Project(
            name,
            len({page.fields.text("session") for page in own}),
            min(page.created for page in own),
            max(page.updated for page in own),
        )
        for name, own in pages.items()
    ]
    projects.sort(key=lambda project: -project.sessions)
    lessons: dict[bool, list[Lesson]] = {False: [], True: []}
    for page in sorted(memory.lookup.entries(learned), key=lambda p: -p.fields.number("seen", 1)):
        times = int(page.fields.number("seen", 1))
        title = page.title.removeprefix(OFTEN_ASKED)
        lesson = Lesson(page.path, _project_of(memory, page), title, times)
        lessons[page.fields.word("learned") == "fix"].append(lesson)
    examples = (_example(memory, project.name, pages[project.name]) for project in projects)
    return Findings(projects, lessons[False], lessons[True], next(filter(None, examples), None))


def _project_of(memory: Memory, page: Entry) -> str:
    scope = memory.scopes.place(page.path).scope
    return scope.project if scope else ""


def _example(memory: Memory, project: str, pages: list[Entry]) -> tuple[Path, str] | None:
    """The source file that most sessions changed, if a checkout here still has it."""
    changed = Counter(file for page in pages for file in page.fields.each(CHANGED))
    files = [file for file, _ in changed.most_common() if not file.endswith(_DULL_ENDINGS)]
    folders = dict.fromkeys([memory.caller.cwd, *(page.fields.text("folder") for page in pages)])
    for there in (memory.acting(cwd=folder) for folder in folders if os.path.isdir(folder)):
        top = there.identity.checkout if there.identity else None
        if top and there.project and there.project.project == project:
            return next(((top, f) for f in files[:_TRIED_FILES] if (top / f).is_file()), None)
    return None
