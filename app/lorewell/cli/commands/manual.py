"""The manual page and shell completions, both made from the commands themselves."""

import contextlib
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Literal

import typer

from lorewell.cli.options import Json
from lorewell.cli.output import report

app = typer.Typer()


@app.command()
def man(context: typer.Context, as_json: Json = False) -> None:
    """Show the manual. Redirected, it prints the page's source, for man1/lorewell.1."""
    from lorewell.cli.manual import manual_page

    page = manual_page(context.find_root())
    if sys.stdout.isatty() and not as_json:
        with tempfile.TemporaryDirectory() as folder, contextlib.suppress(FileNotFoundError):
            (file := Path(folder, "lorewell.1")).write_text(page)
            if subprocess.run(["man", file], check=False).returncode == 0:
                return
    report(as_json, {"page": page}, page)


@app.command()
def completions(shell: Literal["bash", "zsh", "fish"], as_json: Json = False) -> None:
    """Print the script that completes commands and flags in this shell."""
    from typer.completion import get_completion_script  # type: ignore[attr-defined]

    script = get_completion_script(
        prog_name="lorewell", complete_var="_LOREWELL_COMPLETE", shell=shell
    )
    report(as_json, {"script": script}, script)
