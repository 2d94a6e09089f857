"""Starts the app, on the user's wiki or on the demo."""

import os
from pathlib import Path

from lorewell import tuning
from lorewell.memory.core.caller import Caller
from lorewell.memory.core.wiki import Wiki
from lorewell.memory.settings.logs import log_to_file
from lorewell.tui.app import LorewellApp


def run_app(wiki: Wiki, caller: Caller, demo: bool = False) -> int:
    """Run the app, and return the exit status. Leaving a demo opened from it comes back to it."""
    _ = wiki.config  # A bad one is reported before the screen is taken.
    log_to_file(wiki.home)
    tuning.for_the_app()
    while following := (app := LorewellApp(wiki, caller, demo)).run():
        if following == "demo":
            run_demo(caller)
        else:
            wiki = Wiki(Path(following), wiki.home)
            if not demo:
                os.environ.pop("LOREWELL_WIKI", None)
    return app.return_code or 0


def run_demo(caller: Caller) -> int:
    from lorewell.tui.demo.throwaway import demo_wiki

    print("Making the demo wiki…", flush=True)
    with demo_wiki(caller) as (wiki, visitor):
        return run_app(wiki, visitor, demo=True)
