import json

import pytest

from lorewell.memory.admin.wikis import create_wiki
from lorewell.memory.core.memory import begin_request
from lorewell.memory.pages import additions, exports, removal, updates
from lorewell_indexer.errors import Conflict, Invalid
from support import run, run_json, tree, write
from support.imports import bring, page, reasons


def exported(memory, file, **chosen):
    file.write_text("".join(exports.as_json(memory, exports.chosen_paths(memory, **chosen))))
    return file


@pytest.mark.slow
@pytest.mark.parametrize("form", ["json", "markdown"])
def test_export_then_import_gives_the_same_wiki(memory, home, form):
    for format in ("ai-memory", "kiki", "basic-memory"):
        bring(memory, format)
    additions.add(memory.acting(persona="critic"), "Private", "Only mine.")
    updates.edit(memory, "global/_global.md", body="Be brief.")
    odd = {
        "vault/a.md": "\ufeff---\r\nz: 1 # why\r\n---\r\nNo end",
        "vault/broken.md": "---\ntitle: *x*\n---\n",
        "vault/latin.md": b"caf\xe9",
        "vault/p.png": b"\x89PNG\0",
    }
    write(memory.wiki.root, odd)
    run("export", "--format", form, "-o", home / "out")
    other = create_wiki(home / "other", home / ".lorewell")
    run("--wiki", other.root, "import", "lorewell", home / "out")
    assert tree(other.root) == tree(memory.wiki.root)
    assert not bring(begin_request(other, memory.caller), "lorewell", home / "out").change


def test_json_of_a_scope_lists_its_pages_and_links(memory):
    bring(memory, "ai-memory-mcp")
    data = run_json("export", "--project", "shop-web")
    assert len(data["pages"]) == 4
    notes = "projects/shop-web/notes/sessions-live-in-"
    link = {"source": f"{notes}postgres.md", "target": f"{notes}redis.md", "relation": "supersedes"}
    assert link in data["links"]


@pytest.mark.slow
def test_an_edited_page_is_previewed_and_a_stale_one_refused(memory, home):
    path = additions.add(memory, "Port", "It is 80.").path
    file = home / "port.md"
    file.write_text(run("export", "Port", "--format", "markdown").stdout.replace("80.", "8080."))
    refusal = run("import", "lorewell", file, ok=False).stderr
    assert "+It is 8080." in refusal and "--yes" in refusal
    assert run_json("import", "lorewell", file, "--yes")["updated"] == [path]
    assert page(memory, path).body == "It is 8080.\n"
    file.write_text(file.read_text().replace("8080.", "9090."))
    with pytest.raises(Conflict, match="has changed too"):
        bring(memory, "lorewell", file)


def test_an_old_export_neither_overwrites_nor_revives(memory, home):
    for title in ("Edited", "Archived", "Deleted"):
        additions.add(memory, title, "Old.")
    file = exported(memory, home / "all.json")
    updates.edit(memory, "Edited", body="New.")
    removal.archive(memory, ["Archived"])
    removal.delete(memory, ["Deleted"])
    report = bring(memory, "lorewell", file)
    assert not report.change and len(report.skipped) == 3 and "deleted since" in reasons(report)


@pytest.mark.parametrize("path", ["../outside.md", "/outside.md", ".git/config"])
def test_a_path_out_of_the_wiki_is_refused(memory, home, path):
    pages = [{"path": "fine.md", "text": "a"}, {"path": path, "text": "a"}]
    write(home, {"a.json": json.dumps({"format": "lorewell", "version": 1, "pages": pages})})
    with pytest.raises(Invalid):
        bring(memory, "lorewell", home / "a.json")
    assert not (memory.wiki.root / "fine.md").exists()


@pytest.mark.parametrize("ending", [b"\n", b"\r\n"])
def test_an_edited_page_keeps_the_line_endings_that_it_was_saved_with(memory, home, ending):
    path = additions.add(memory, "Port", "It is 80.").path
    expected = memory.wiki.file(path).read_bytes().replace(b"80.", b"81.").replace(b"\n", ending)
    edited = exports.as_markdown_page(memory, path).replace(b"80.", b"81.")
    write(home, {"port.md": edited.replace(b"\n", ending)})
    assert bring(memory, "lorewell", home / "port.md").updated == [path]
    assert memory.wiki.file(path).read_bytes() == expected


def test_a_damaged_manifest_is_named(memory, home):
    write(home / "out", {exports.MANIFEST: '{"format": "lorewell",\n}', "global/a.md": "A."})
    with pytest.raises(Invalid, match=r"lorewell-export\.json is cut short or damaged .* line 2"):
        bring(memory, "lorewell", home / "out")
