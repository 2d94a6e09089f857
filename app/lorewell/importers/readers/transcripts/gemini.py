"""Imports Gemini CLI's past sessions."""

from functools import partial

from lorewell.hosts.transcripts.gemini import Gemini
from lorewell.importers.readers.memory_folders import gemini_home
from lorewell.importers.readers.transcripts.sessions import read_each
from lorewell.importers.records import Found
from lorewell.importers.sources import Source
from lorewell_indexer.wiki.paths import parent


def read(source: Source) -> Found:
    names = source.find(r"session-[^/]+\.jsonl?", ".jsonl", ".json")
    replaced = [name for name in names if source.has(f"{name}l")]
    current = [name for name in names if name not in replaced]
    yield from read_each(source, current, "gemini-cli", partial(_session, source))
    source.pass_over(replaced, "it was resumed, and the file beside it holds it all")


def _session(source: Source, name: str) -> Gemini:
    session = Gemini()
    is_whole = name.lower().endswith(".json")
    for place, line in ((name, i) for i in source.items(name)) if is_whole else source.lines(name):
        with source.left.guard(place):
            session.take(line)
    if parent(name):
        home = gemini_home(source, source.file(name).parent.parent)
        session.folder = home.folder
        session.project = home.project
    return session
