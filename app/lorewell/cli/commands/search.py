"""`lorewell search`. It asks the service first, and loads the index only if that fails."""

import sys
from collections.abc import Iterator
from typing import Annotated, Any

import typer

from lorewell.cli.output import Json, counted, report, tell
from lorewell.client import locations, wire
from lorewell.memory.redaction import printable
from lorewell_indexer.errors import LorewellError

app = typer.Typer()
_PICKUP_SECONDS, _ANSWER_SECONDS = 1.0, 15.0


@app.command()
def search(
    words: Annotated[list[str], typer.Argument(help='What to find. "Quoted phrases" must occur.')],
    all_projects: Annotated[bool, typer.Option("--all", help="Other projects too.")] = False,
    project: Annotated[str, typer.Option(help="This project, not the current one.")] = "",
    workspace: Annotated[str, typer.Option(help="Every project in this workspace.")] = "",
    types: Annotated[list[str] | None, typer.Option("--type", help="Only these types.")] = None,
    tags: Annotated[list[str] | None, typer.Option("--tag", help="Only with these tags.")] = None,
    since: Annotated[str, typer.Option(help="Changed since a date, or within 7d.")] = "",
    until: Annotated[str, typer.Option(help="Changed up to a date.")] = "",
    limit: Annotated[int, typer.Option("--limit", "-n", help="At most this many hits.")] = 10,
    all_words: Annotated[bool, typer.Option("--all-words", help="Every word must occur.")] = False,
    include_expired: Annotated[
        bool, typer.Option("--include-expired", help="Expired pages too.")
    ] = False,
    include_superseded: Annotated[
        bool, typer.Option("--include-superseded", help="Replaced pages too.")
    ] = False,
    archive: Annotated[bool, typer.Option("--archive", help="Search the archive instead.")] = False,
    explain: Annotated[bool, typer.Option("--explain", help="Show each score's parts.")] = False,
    expand: Annotated[bool, typer.Option("--expand", help="Let the LLM reword it too.")] = False,
    as_json: Json = False,
) -> None:
    """Search this project, global and unfiled pages."""
    reach = {
        "all": all_projects,
        "project": project,
        "workspace": workspace,
        "types": tuple(types or ()),
        "tags": tuple(tags or ()),
        "include_expired": include_expired,
        "include_superseded": include_superseded,
        "archive": archive,
    }
    text = " ".join(words).encode(errors="replace").decode()
    options = {"limit": limit, "explain": explain, "all_words": all_words}
    options |= {"expand": True} if expand else {}
    found = _search({"text": text, "since": since, "until": until, "reach": reach, **options})
    if as_json:
        report(True, found)
        return
    for line in _lines(found["hits"]):
        print(line)
    if found.get("expanded"):
        tell(f"Also searched for: {'; '.join(found['expanded'])}")
    how = f"{found['mode']} search" + ", with the advisor" * found.get("advised", False)
    tell(f"{counted(len(found['hits']), 'hit')} in {found['searched']} ({how})")


def _search(arguments: dict[str, Any]) -> dict[str, Any]:
    wiki, message = locations.wiki(), {"kind": "search", "arguments": arguments}
    # A model may outlast the wait for the service, and would then be paid twice.
    if not locations.service_is_off() and "expand" not in arguments:
        if answer := wire.ask(wiki, message, _PICKUP_SECONDS, _ANSWER_SECONDS):
            if "error" in answer:
                raise LorewellError(answer["error"])
            return dict(answer["report"])
        wire.start_service(wiki)
    from lorewell.cli.opening import open_memory
    from lorewell.service.searching import search_report

    return search_report(open_memory(), **arguments)


def _lines(hits: list[dict[str, Any]]) -> Iterator[str]:
    def styled(text: str, **style: Any) -> str:
        return typer.style(printable(text), **style) if sys.stdout.isatty() else printable(text)

    for hit in hits:
        yield f"{styled(hit['title'], bold=True)}  {styled(hit['path'], dim=True)}"
        if hit["snippet"]:
            yield f"    {printable(hit['snippet'])}"
        for caution in hit["cautions"]:
            yield styled(f"    ! {caution}", fg="yellow")
        if "explain" in hit:
            parts = ", ".join(f"{name} {part:+.3f}" for name, part in hit["explain"].items())
            yield styled(f"    score {hit['score']:.3f}: {parts}", dim=True)
