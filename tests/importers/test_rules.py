"""What holds for every import."""

import shutil
import zipfile

import pytest

from lorewell.importers.formats import FORMATS
from lorewell.importers.records import Home
from lorewell.memory.changes import erasure, undoing
from lorewell.memory.pages import page_moves, removal, updates
from lorewell_indexer.errors import Invalid
from support import run, run_json, tree, write
from support.imports import SAMPLES, bring, page, reasons

NAMES = sorted(folder.name for folder in SAMPLES.iterdir())


@pytest.mark.parametrize("format", NAMES)
def test_dry_run_second_run_and_undo(memory, format):
    empty, source = tree(memory.wiki.root), tree(SAMPLES / format)
    planned = bring(memory, format, dry_run=True)
    assert tree(memory.wiki.root) == empty
    assert bring(memory, format).added == planned.added
    full, again = tree(memory.wiki.root), bring(memory, format)
    assert (again.added, again.updated, again.unchanged) == ([], [], len(planned.added))
    assert tree(memory.wiki.root) == full and tree(SAMPLES / format) == source
    undoing.undo(memory)
    assert tree(memory.wiki.root) == empty
    assert bring(memory, format).added == planned.added


@pytest.mark.parametrize("format", NAMES)
def test_a_bom_and_windows_line_ends_change_nothing(memory, home, format):
    files = tree(SAMPLES / format).items()
    write(home / format, {n: b"\xef\xbb\xbf" + data.replace(b"\n", b"\r\n") for n, data in files})
    count = len(bring(memory, format).added)
    assert bring(memory, format, home / format).unchanged == count


def test_every_other_format_refuses_a_sample_by_name(memory):
    before = tree(memory.wiki.root)
    for sample in NAMES:
        for format in {*FORMATS, "lorewell"} - {sample, "markdown"}:
            with pytest.raises(Invalid, match=sample):
                bring(memory, format, SAMPLES / sample)
    assert tree(memory.wiki.root) == before


@pytest.mark.slow
def test_corrections_stand_and_forgotten_pages_stay_forgotten(memory, home):
    names = ("kept", "moved", "corrected", "archived", "deleted", "erased")
    write(home / "notes", {f"{name}.md": "First." for name in names})
    bring(memory, "markdown", home / "notes")
    own_id = page(memory, "kept").fields["id"]
    updates.edit(memory, "corrected", body="Mine.")
    page_moves.move(memory, ["moved"], "global/moved.md")
    removal.archive(memory, ["archived"])
    removal.delete(memory, ["deleted"])
    erasure.erase(memory, "erased")
    write(home / "notes", {f"{name}.md": "Second." for name in names})
    report = bring(memory, "markdown", home / "notes")
    assert (report.added, report.updated) == (
        [],
        ["projects/shop/notes/kept.md", "global/moved.md"],
    )
    assert page(memory, own_id).body == "Second.\n" and page(memory, "corrected").body == "Mine.\n"
    assert reasons(report).count("deleted since") == 2 and "archived" in reasons(report)
    shutil.copytree(memory.wiki.root, home / "copy", ignore=shutil.ignore_patterns(".git"))
    assert run_json("--wiki", home / "copy", "import", "markdown", home / "notes")["added"] == []


def test_a_folder_of_the_same_name_is_not_taken_for_an_update(memory, home):
    write(home, {"a/docs/README.md": "First.", "b/docs/README.md": "Second."})
    assert bring(memory, "markdown", home / "a/docs").added
    assert bring(memory, "markdown", home / "b/docs").added
    assert bring(memory, "markdown", home / "b/docs/README.md").unchanged == 1


def test_secrets_reach_neither_page_nor_name(memory, home):
    token = "ghp_" + "a1B2c3D4e5" * 3 + "abcdef"
    write(
        home / "notes", {f"{token}.md": f"---\npassword: hunter2x\n---\n# Key {token}\n\n{token}"}
    )
    report = bring(memory, "markdown", home / "notes", home=Home("other"))
    everything = str(tree(memory.wiki.root)).lower()
    assert report.added[0].startswith("projects/other/") and report.redactions >= 3
    assert token[4:].lower() not in everything and "hunter2x" not in everything


def test_damaged_and_escaping_sources_leave_nothing(memory, home):
    data = (SAMPLES / "claude-ai/conversations.json").read_bytes()
    with zipfile.ZipFile(home / "out.zip", "w") as archive:
        archive.writestr("conversations.json", data)
        archive.writestr("../outside.json", "[]")
    write(home, {"cut.json": data[:-60], "cut.zip": (home / "out.zip").read_bytes()[:500]})
    before = tree(memory.wiki.root)
    causes = {
        "cut.json": "cut.json is cut short",
        "cut.zip": "cut.zip is cut",
        "out.zip": "outside",
    }
    for name, cause in causes.items():
        with pytest.raises(Invalid, match=cause):
            bring(memory, "claude-ai", home / name)
    assert tree(memory.wiki.root) == before


@pytest.mark.slow
def test_the_command_counts_and_gives_reasons(memory):
    said = run("import", "ai-memory", SAMPLES / "ai-memory").stdout
    assert "7 added, 0 updated, 0 unchanged, 5 skipped." in said
    assert "Skipped, as it is a ledger of events:\n  shop-web/log-2026-09.md" in said
    assert "Choose from" in run("import", "other", ".", ok=False).stderr


@pytest.mark.slow
def test_manual_and_completions(monkeypatch):
    assert ".SS \\&service stop" in run("man").stdout
    assert "_LOREWELL_COMPLETE" in run("completions", "zsh").stdout
    words = {
        "_LOREWELL_COMPLETE": "complete_bash",
        "COMP_WORDS": "lorewell boot",
        "COMP_CWORD": "1",
    }
    for name, value in words.items():
        monkeypatch.setenv(name, value)
    assert run().stdout.split() == ["bootstrap"]
