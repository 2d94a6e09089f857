"""Runs `lorewell` when it is given no command."""

import sys
from typing import NoReturn

from lorewell.cli.opening import has_terminal
from lorewell.memory.admin.wikis import local_caller, open_wiki


def open_app() -> NoReturn:
    """Open the terminal app or, with no terminal, print the status."""
    if has_terminal():
        from lorewell.tui.running import run_app

        sys.exit(run_app(open_wiki(), local_caller()))
    from lorewell.cli.commands.indexing import status

    status()
    sys.exit(0)
