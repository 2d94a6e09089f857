"""Runs `lorewell index`. Scripts call it often, so its plain forms skip the argument parser."""

from collections.abc import Iterator

from lorewell.cli.opening import open_memory
from lorewell.cli.output import progress, report
from lorewell.memory.core import index_jobs
from lorewell.memory.core.index_jobs import Problem, embed_all, file_problems
from lorewell.memory.repo_history.commit_index import follow_history
from lorewell.memory.search.queries import count_pages
from lorewell.memory.search.reach import EVERYTHING
from lorewell.memory.text.plurals import counted

_LISTED_PROBLEMS = 20


def run_index(as_json: bool, rebuild: bool = False) -> None:
    memory = open_memory(refresh=not rebuild)
    if rebuild:
        with progress("Indexing") as update:
            index_jobs.rebuild(memory, update)
    follow_history(memory)
    with progress("Embedding") as update:
        mode = "hybrid" if embed_all(memory, update) else "keyword"
    pages = count_pages(memory, EVERYTHING)
    problems = file_problems(memory)
    lines = [f"Indexed {counted(pages, 'page')} for {mode} search.", *problem_lines(problems)]
    report(as_json, {"pages": pages, "mode": mode, "problems": problems}, lines)


def problem_lines(problems: list[Problem]) -> Iterator[str]:
    for problem in problems[:_LISTED_PROBLEMS]:
        yield f"{problem.path}: {problem.message}"
    if len(problems) > _LISTED_PROBLEMS:
        yield f"and {len(problems) - _LISTED_PROBLEMS:,} more; `lorewell lint` lists them"
