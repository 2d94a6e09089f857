"""Imports Copilot CLI's past sessions."""

from functools import partial

from lorewell.hosts.transcripts.copilot import Copilot
from lorewell.importers.readers.transcripts.sessions import read_each
from lorewell.importers.records import Found
from lorewell.importers.sources import Source


def read(source: Source) -> Found:
    names = source.find(r"[^/]+\.jsonl")
    return read_each(source, names, "copilot-cli", partial(_session, source))


def _session(source: Source, name: str) -> Copilot:
    session = Copilot()
    for place, line in source.lines(name):
        with source.left.guard(place):
            session.take(line)
    return session
