"""Opens the wiki for a command, and takes in the text that it is given."""

import logging
import os
import sys

from lorewell.cli.output import progress
from lorewell.client import locations, wire
from lorewell.hosts.shells import as_its_caller, session_of
from lorewell.memory.admin.wikis import local_caller, open_wiki
from lorewell.memory.core.memory import Memory
from lorewell_indexer.errors import Invalid
from lorewell_indexer.wiki.page import MAX_PAGE_BYTES, decode


def open_memory(refresh: bool = True) -> Memory:
    """The active wiki, level with the disk, as whoever runs this command sees it."""
    logging.basicConfig(level=logging.WARNING, format="%(message)s")
    locations.follow_session(session_of(os.environ, has_terminal()))
    wiki = open_wiki()
    memory = Memory(wiki, local_caller())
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
    try:
        return decode(sys.stdin.buffer.read(MAX_PAGE_BYTES + 1)).removeprefix("\ufeff")
    except Invalid as error:
        raise Invalid(f"The input cannot be saved: {error}.") from None
