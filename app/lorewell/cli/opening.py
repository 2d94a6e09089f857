"""Opens the wiki for a command, and takes in the text that it is given."""

import logging
import os
import sys

from lorewell.cli.output import progress
from lorewell.client import locations, wire
from lorewell.client.agent_marks import session_of
from lorewell.hosts.shells import as_its_caller
from lorewell.memory.admin.wikis import local_caller, open_wiki
from lorewell.memory.core.memory import Memory, begin_request
from lorewell_indexer.wiki.page import MAX_PAGE_BYTES


def open_memory(refresh: bool = True) -> Memory:
    """The active wiki, level with the disk, as whoever runs this command sees it."""
    logging.basicConfig(level=logging.WARNING, format="%(message)s")
    locations.follow_session(session_of(os.environ, has_terminal()))
    wiki = open_wiki()
    memory = begin_request(wiki, local_caller())
    _ = memory.config  # A bad one is reported before any work.
    if refresh:
        with progress("Indexing") as update:
            wiki.refresh(update)
    return as_its_caller(memory, has_terminal())


def has_terminal() -> bool:
    return sys.stdin.isatty() and sys.stdout.isatty()


def wake_service(memory: Memory) -> None:
    """So that vectors and sync follow a change."""
    root = str(memory.wiki.root)
    if locations.service_is_off():
        return
    if connection := wire.request(root, {"kind": "follow"}, 0.2):
        connection.close()
    else:
        wire.start_service(root)


def text_or_stdin(value: str) -> str:
    """`-` stands for standard input."""
    if value != "-":
        return value
    from lorewell.service.commands import piped_text

    return piped_text(sys.stdin.buffer.read(MAX_PAGE_BYTES + 1))
