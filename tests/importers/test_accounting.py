"""Each file and record is imported or named, and one that is bad costs only itself."""

import copy
import json
import random

import pytest

from lorewell_indexer.errors import Invalid
from support import run_json, tree, write
from support.imports import SAMPLES, bring, page, skipped, zipped

NAMES = sorted(folder.name for folder in SAMPLES.iterdir())
LISTS = {
    "chatgpt": ("conversations.json", None),
    "claude-ai": ("conversations.json", None),
    "slack": ("shop-web/2026-09-10.json", None),
    "aide": ("exports/memories.json", None),
    "ai-memory-mcp": ("export.json", "memories"),
    "claude-mem": ("export.json", "observations"),
    "mem0": ("memories.json", "results"),
}


def sample_with(home, format, change):
    """A copy of a sample whose main list of records has been changed."""
    name, key = LISTS[format]
    data = json.loads((SAMPLES / format / name).read_text())
    change(data[key] if key else data)
    write(home / format, tree(SAMPLES / format) | {name: json.dumps(data)})
    return home / format


@pytest.mark.parametrize("format", NAMES)
def test_a_file_that_no_reader_knows_is_named(memory, home, format):
    strangers = {"new.bin": "x", "new/a.bin": "x", "new/b/c.bin": "x", ".kept/a.md": "x"}
    write(home / format, tree(SAMPLES / format) | strangers)
    (home / format / "linked").symlink_to(SAMPLES)
    named = skipped(bring(memory, format, home / format, dry_run=True))
    assert {"new.bin", "new/ (2 files)", ".kept", "linked"} <= named.keys()


@pytest.mark.parametrize("format", LISTS)
def test_a_bad_record_is_named_and_the_rest_come_in(memory, home, format):
    def spoil(records):
        records[:0] = [None, "words", {"unheard": "of"}]

    whole = bring(memory, format, dry_run=True)
    report = bring(memory, format, sample_with(home, format, spoil), dry_run=True)
    assert report.added == whole.added
    new = skipped(report).keys() - skipped(whole).keys()
    assert sorted(item[-7:] for item in new) == ["entry 1", "entry 2", "entry 3"]


@pytest.mark.parametrize("format", LISTS)
def test_no_value_of_the_wrong_kind_stops_an_import(memory, home, format):
    def slots(value):
        if isinstance(value, dict | list):
            for key in value if isinstance(value, dict) else range(len(value)):
                yield value, key
                yield from slots(value[key])

    def add_spoilt_copies(records):
        chance, originals = random.Random(1), list(records)
        for number in range(150):
            record = copy.deepcopy(chance.choice(originals))
            for key in record.keys() & {"id", "uuid", "conversation_id"}:
                record[key] = f"spoilt-{number}"
            holder, key = chance.choice(list(slots(record)))
            holder[key] = chance.choice([None, 1e300, -7, "", "x", [], [[1]], {"a": None}, True])
            records.append(record)

    whole = bring(memory, format, dry_run=True)
    report = bring(memory, format, sample_with(home, format, add_spoilt_copies), dry_run=True)
    assert set(whole.added) <= set(report.added)


def test_a_damaged_file_or_zip_among_others_is_named(memory, home):
    cut = {"shop-web/2026-09-12.json": '[{"ts": "1789200000.1", "text": "Half"}, {"ts"'}
    write(home / "slack", tree(SAMPLES / "slack") | cut | {"more.zip": zipped(cut)[:40]})
    report = bring(memory, "slack", home / "slack")
    assert len(report.added) == 3 and "Half" in page(memory, "#shop-web on 2026-09-12").body
    assert all("cut short" in skipped(report)[name] for name in (*cut, "more.zip"))


def test_a_source_with_no_usable_record_is_refused_with_the_first_cause(memory, home):
    write(home, {"a.json": '[{"id": "c1"}]', "backup.tar.gz": "x"})
    with pytest.raises(Invalid, match=r"a.json, entry 1 \(c1\), it lacks 'mapping'"):
        bring(memory, "chatgpt", home / "a.json")
    with pytest.raises(Invalid, match="Unpack it"):
        bring(memory, "ai-memory", home / "backup.tar.gz")


def test_the_command_takes_several_paths(memory, home):
    write(home, {"a/one.md": "One.", "a/other.md": "No.", "b.zip": zipped({"two.md": "Two."})})
    report = run_json("import", "markdown", home / "a/one.md", home / "b.zip")
    assert [path.rpartition("/")[2] for path in report["added"]] == ["one.md", "two.md"]
    assert report["skipped"] == []
