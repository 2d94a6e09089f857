"""Gives the demo a wiki and a home of its own, and removes both afterwards."""

import contextlib
import tempfile
import time
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from lorewell.client import locations
from lorewell.memory.core.caller import Caller
from lorewell.memory.core.wiki import Wiki
from lorewell.tui.demo.story import tell_story


@contextlib.contextmanager
def demo_wiki(caller: Caller) -> Iterator[tuple[Wiki, Caller]]:
    """Make a throwaway demo wiki. Of the user's own files, it only reads the model."""
    with tempfile.TemporaryDirectory(prefix="lorewell-demo-", ignore_cleanup_errors=True) as folder:
        wiki, visitor = tell_story(Path(folder).resolve(), time.time())
        wiki.clock = time.time
        models = caller.model_dir or str(Path(locations.home(), "models"))
        yield wiki, replace(visitor, keyword_only=caller.keyword_only, model_dir=models)
