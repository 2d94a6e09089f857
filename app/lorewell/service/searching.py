"""Answers `lorewell search`, the same in the service and in the command's own process."""

import json
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from lorewell.advice import advisor_for
from lorewell.memory.core.memory import Memory
from lorewell.memory.search import retrieval
from lorewell.memory.search.reach import Reach, described
from lorewell.memory.text.plurals import counted
from lorewell.memory.text.redaction import printable
from lorewell.memory.validity.staleness import is_warning
from lorewell_indexer.search.query import Query

_BOLD = 1
_DIM = 2
_YELLOW = 33


@dataclass(frozen=True)
class Search:
    words: Sequence[str]
    all_projects: bool = False
    project: str = ""
    workspace: str = ""
    types: Sequence[str] | None = None
    tags: Sequence[str] | None = None
    since: str = ""
    until: str = ""
    limit: int = 10
    all_words: bool = False
    include_expired: bool = False
    include_superseded: bool = False
    archive: bool = False
    explain: bool = False
    expand: bool = False
    as_json: bool = False
    styled: bool = False  # for a terminal

    def reach(self, now: float) -> Reach:
        return Reach(
            all=self.all_projects,
            project=self.project,
            workspace=self.workspace,
            types=tuple(self.types or ()),
            tags=tuple(self.tags or ()),
            include_expired=self.include_expired,
            include_superseded=self.include_superseded,
            archive=self.archive,
        ).between(self.since, self.until, now)


def answer_search(memory: Memory, options: Mapping[str, Any]) -> dict[str, str]:
    """Run a search, and return `output` for standard output and `remarks` for standard error."""
    asked = Search(**options)
    within = asked.reach(memory.now())
    query = Query(" ".join(asked.words).encode(errors="replace").decode(), asked.all_words)
    advisor = None if asked.expand else advisor_for(memory)
    results = retrieval.search(memory, query, within, asked.limit, advisor=advisor)
    aided: dict[str, Any] = {"advised": results.advised} if advisor else {}
    if asked.expand:
        from lorewell.llm import expanding

        aided["expanded"] = expanding.expand_query(memory, query.text)
        results = expanding.widened(memory, results, aided["expanded"], within, asked.limit)
    report: dict[str, Any] = (
        results.as_json(asked.explain) | aided | {"searched": described(memory, within)}
    )
    if asked.as_json:
        return {"output": json.dumps(report) + "\n", "remarks": ""}
    styled = asked.styled and not memory.caller.environment.get("NO_COLOR")
    lines = (line for hit in report["hits"] for line in _lines(hit, styled))
    output = "".join(f"{line}\n" for line in lines)
    return {"output": output, "remarks": _remarks(report, results.how)}


def _lines(hit: dict[str, Any], styled: bool) -> Iterator[str]:
    def shown(text: str, style: int) -> str:
        return f"\x1b[{style}m{printable(text)}\x1b[0m" if styled else printable(text)

    yield f"{shown(hit['title'], _BOLD)}  {shown(hit['path'], _DIM)}"
    if hit["snippet"]:
        yield f"    {printable(hit['snippet'])}"
    for caution in hit["cautions"]:
        mark, style = ("! ", _YELLOW) if is_warning(caution) else ("", _DIM)
        yield shown(f"    {mark}{caution}", style)
    if "explain" in hit:
        parts = ", ".join(f"{name} {part:+.3f}" for name, part in hit["explain"].items())
        entities = f"; entities {', '.join(hit['entities'])}" if hit["entities"] else ""
        yield shown(f"    score {hit['score']:.3f}: {parts}{entities}", _DIM)


def _remarks(report: dict[str, Any], how: str) -> str:
    count = counted(len(report["hits"]), "hit")
    others = "; ".join(report.get("expanded", ()))
    summary = f"{count} in {report['searched']} ({how})\n"
    return printable(f"Also searched for: {others}\n{summary}" if others else summary)
