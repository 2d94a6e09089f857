"""The terminal app on sample pages."""

from typing import Annotated

import typer

app = typer.Typer()


@app.command()
def demo(
    as_json: Annotated[bool, typer.Option("--json", help="Print its pages, and stop.")] = False,
) -> None:
    """Open the app on a throwaway wiki of sample pages."""
    from lorewell.cli.opening import has_terminal
    from lorewell.cli.output import report, table
    from lorewell.memory.admin.wikis import local_caller
    from lorewell.memory.core.memory import begin_request
    from lorewell.memory.search.queries import list_pages
    from lorewell.memory.search.reach import Reach
    from lorewell.memory.text.plurals import counted

    if has_terminal() and not as_json:
        from lorewell.tui.running import run_demo

        raise typer.Exit(run_demo(local_caller()))
    from lorewell.tui.demo.throwaway import demo_wiki

    with demo_wiki(local_caller()) as (wiki, visitor):
        pages = list_pages(begin_request(wiki, visitor), Reach(all=True))
    lines = table((page.title, page.path) for page in pages)
    lines.append(
        f"The demo has {counted(len(pages), 'page')}. Run it in a terminal to browse them."
    )
    report(as_json, {"pages": [{"path": page.path, "title": page.title} for page in pages]}, lines)
