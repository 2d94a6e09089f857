"""Helpers for the tests of importing."""

from pathlib import Path

from lorewell.importers.importing import import_store
from lorewell.memory.search import reader

DATA = Path(__file__).parents[1] / "data"
SAMPLES = DATA / "samples"


def bring(memory, format, path=None, **options):
    """Import a path, or else the format's sample."""
    return import_store(memory.acting(), format, path or SAMPLES / format, **options)


def page(memory, ref):
    return reader.read(memory, ref)


def links(memory, ref):
    return reader.show(memory, ref).links


def reasons(report):
    return " ".join(skip.reason for skip in report.skipped)
