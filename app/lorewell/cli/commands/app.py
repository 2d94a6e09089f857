"""Opening the terminal app."""

import sys
from typing import Annotated

import typer

app = typer.Typer()


def open_app() -> None:
    if not _has_terminal():
        from lorewell.cli.commands.indexing import status

        status()
        return
    from lorewell.memory.setup import local_caller, open_wiki
    from lorewell.tui.running import run_app

    raise typer.Exit(run_app(open_wiki(), local_caller()))


@app.command()
def demo(
    as_json: Annotated[bool, typer.Option("--json", help="Print its pages, and stop.")] = False,
) -> None:
    """Open the app on a throwaway wiki of sample pages. Your own is not touched."""
    from lorewell.cli.output import counted, report, table
    from lorewell.memory.core import Memory
    from lorewell.memory.finding import list_pages
    from lorewell.memory.reach import Reach
    from lorewell.memory.setup import local_caller

    if _has_terminal() and not as_json:
        from lorewell.tui.running import run_demo

        raise typer.Exit(run_demo(local_caller()))
    from lorewell.tui.demo.throwaway import demo_wiki

    with demo_wiki(local_caller()) as (wiki, visitor):
        pages = list_pages(Memory(wiki, visitor), Reach(all=True))
    lines = table((page.title, page.path) for page in pages)
    lines.append(
        f"The demo has {counted(len(pages), 'page')}. Run it in a terminal to browse them."
    )
    report(as_json, {"pages": [{"path": page.path, "title": page.title} for page in pages]}, lines)


def _has_terminal() -> bool:
    return sys.stdin.isatty() and sys.stdout.isatty()
