"""Helpers for the tests of importing."""

import io
import json
import zipfile
from pathlib import Path

from lorewell.importers.importing import import_store
from lorewell.memory.search import reader

DATA = Path(__file__).parents[1] / "data"
SAMPLES = DATA / "samples"


def bring(memory, format, path=None, **options):
    """Import a path, or else the format's sample."""
    return import_store(memory.next_request(), format, path or SAMPLES / format, **options)


def page(memory, ref):
    return reader.read(memory, ref)


def links(memory, ref):
    return reader.show(memory, ref).links


def reasons(report):
    return " ".join(skip.reason for skip in report.skipped)


def skipped(report):
    return {skip.item: skip.reason for skip in report.skipped}


def has(found, **fields):
    return {key: found.fields.get(key) for key in fields} == fields


def as_lines(*items):
    return "".join(json.dumps(item) + "\n" for item in items)


def zipped(files):
    """A zip's bytes. Whatever is not text or bytes goes in as JSON."""
    with zipfile.ZipFile(data := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        for name, value in files.items():
            archive.writestr(name, value if isinstance(value, str | bytes) else json.dumps(value))
    return data.getvalue()
