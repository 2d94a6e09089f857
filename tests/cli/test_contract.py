"""The commands as scripts use them."""

import json
import os
import subprocess
import sys

import pytest

from support import BIN, run, run_json, tree, write


def paths(found, key="hits"):
    return [item["path"] for item in found[key]]


@pytest.mark.slow
def test_a_page_from_birth_to_deletion(repo, home):
    run("init")
    added = run_json(
        "add",
        "--title",
        "Cents",
        "--type",
        "decision",
        "--tag",
        "a",
        "--pin",
        "-",
        input="See [[ship]].",
    )
    path = "projects/shop/decisions/cents.md"
    assert added["path"] == path and (home / "lorewell" / path).is_file()
    run("add", "--title", "Ship", "--global", "Use --no-verify never")

    shown = run_json("show", added["id"])
    assert {key: shown[key] for key in ("title", "type", "tags", "body", "revision", "links")} == {
        "title": "Cents",
        "type": "decision",
        "tags": ["a"],
        "body": "See [[ship]].\n",
        "revision": added["revision"],
        "links": ["global/notes/ship.md"],
    }
    found = run_json("search", "--json", "--explain", "--", "--no-verify")
    assert (found["mode"], paths(found)) == ("keyword", ["global/notes/ship.md"])
    assert {"title", "score", "snippet", "explain"} <= found["hits"][0].keys()

    edited = run_json(
        "edit", "cents", "--set", "tags=x, y", "--append", "More", "--revision", added["revision"]
    )
    assert (
        edited["revision"]
        in run("edit", "cents", "--body", "x", "--revision", added["revision"], ok=False).stderr
    )
    run("move", "cents", "--global")
    run("archive", "cents")
    assert paths(run_json("list", "--all"), "pages") == ["global/notes/ship.md"]
    run("restore", "cents")
    run("delete", "cents")
    run("undo")
    assert run_json("show", "global/decisions/cents.md")["tags"] == ["x", "y"]
    changes = run_json("history", "cents")["changes"]
    assert {"id", "time", "actor", "summary"} <= changes[0].keys()
    assert changes[-1]["summary"] == "Add Cents"
    assert run_json("index")["pages"] == run_json("status")["pages"] == 2


@pytest.mark.slow
def test_any_folder_works_without_init_and_is_left_alone(home):
    files = {"a.md": b"apple", "b.md": b"---\ntitle: *draft*\n---\n", "c.md": b"caf\xe9"}
    write(home / "vault", files)
    assert run_json("--wiki", "vault", "index", "--rebuild")["pages"] == 3
    assert paths(run_json("--wiki", "vault", "search", "apple")) == ["a.md"]
    status = run("--wiki", "vault", "status").stdout
    assert (
        "b.md: the header cannot be read at line 2" in status and "c.md: it is not UTF-8" in status
    )
    assert tree(home / "vault") == files and not (home / "lorewell").exists()


def test_with_no_terminal_and_no_wiki_it_prints_the_status(home):
    assert "0 pages" in run().stdout
    assert not (home / "lorewell").exists()
    assert run("--version").stdout.startswith("lorewell 0.")


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["show", "nothing"], "No page goes by"),
        (["--wiki", "missing", "list"], "lorewell init"),
        (["add", "--title", " ", "x"], "title"),
        (["add", "--title", "T", "--expires", "03/04/2027", "x"], "day/month"),
        (["search", "--limit", "0", "x"], "limit"),
        (["search", "--project", "none", "x"], "no project"),
        (["erase", "global/_global.md"], "scope"),
    ],
)
def test_a_failure_names_its_cause_on_standard_error(wiki, arguments, cause):
    done = run(*arguments, "--json", ok=False)
    assert done.stdout == "" and cause in done.stderr


def test_a_bad_config_is_named(wiki):
    write(wiki.home, {"config.toml": "[briefing]\nmax_char = 5"})
    assert "briefing.max_chars" in run("list", ok=False).stderr


@pytest.mark.slow
def test_a_page_cannot_drive_the_terminal(wiki):
    write(wiki.root, {"a.md": "# Red \x1b[31m\nan apple \x1b]0;title\x07"})
    assert all(
        "\x1b" not in run(*command).stdout
        for command in (["show", "a"], ["list"], ["search", "apple"])
    )


def test_show_says_why_a_header_has_no_effect(wiki):
    write(wiki.root, {"a.md": "---\rtitle: Old\r---\rBody\r"})
    shown = run("show", "a")
    assert shown.stdout == "---\ntitle: Old\n---\nBody\n"
    assert "CR alone" in shown.stderr


@pytest.mark.slow
def test_destructive_commands_ask_first(wiki):
    write(wiki.root, {"global/a.md": "apple"})
    assert "remotes" in run("erase", "a", ok=False).stderr
    assert "global/a.md" in run("forget", "apple", ok=False).stderr
    assert run_json("forget", "apple", "--yes")["pages"] == ["global/a.md"]
    assert run_json("archive", "--purge", "--yes")["purged"] == ["_archive/global/a.md"]


@pytest.mark.slow
def test_edit_opens_the_editor_and_loses_neither_side_of_a_race(wiki, monkeypatch):
    write(wiki.root, {"a $(b).md": "one\n"})
    monkeypatch.setenv("EDITOR", "echo two >>")
    run("edit", "a $(b)")
    assert tree(wiki.root)["a $(b).md"] == b"one\ntwo\n"
    monkeypatch.setenv("EDITOR", f"echo theirs >> '{wiki.root}/a $(b).md'; echo mine >>")
    copy = run("edit", "a $(b)", ok=False).stderr.strip().removesuffix(".").partition("is in ")[2]
    assert tree(wiki.root)["a $(b).md"] == b"one\ntwo\ntheirs\n"
    assert tree(wiki.home)[os.path.relpath(copy, wiki.home)] == b"one\ntwo\nmine\n"


@pytest.mark.slow
def test_each_mode_says_which_it_is(wiki, model_dir):
    write(wiki.root, {"a.md": "Store prices as integer cents."})
    assert run_json("index")["mode"] == run_json("status")["mode"] == "hybrid"
    assert paths(run_json("search", "how is money represented")) == ["a.md"]
    assert run_json("--keyword-only", "status")["mode"] == "keyword"
    assert run_json("--keyword-only", "search", "money")["hits"] == []


@pytest.mark.slow
def test_a_model_is_read_from_a_folder_and_a_damaged_one_is_named(
    wiki, model_dir, home, monkeypatch
):
    (source,) = model_dir.glob("*/tokenizer.json")
    write(wiki.root, {"a.md": "apple"})
    config = f"[model]\nfolder = '{source.parent}'\nonnx = 'onnx/model_quantized.onnx'"
    write(wiki.home, {"config.toml": config})
    assert run_json("search", "apple")["mode"] == "hybrid"

    (wiki.home / "config.toml").unlink()
    write(
        home / "m",
        {"tokenizer.json": source.read_bytes(), "onnx/model_quantized.onnx": "cut short"},
    )
    monkeypatch.setenv("LOREWELL_MODEL_DIR", str(home / "m"))
    found = run_json("search", "apple")
    assert (found["mode"], paths(found)) == ("keyword", ["a.md"])
    assert "damaged" in run("status").stdout


def imported_by(*command, **options):
    environment = os.environ | {"PYTHONPROFILEIMPORTTIME": "1"}
    done = subprocess.run(command, env=environment, capture_output=True, text=True, **options)
    return {line.rpartition("|")[2].strip().split(".")[0] for line in done.stderr.splitlines()}


def test_keyword_only_imports_no_model_library(wiki, model_dir):
    loaded = imported_by(BIN / "lorewell", "--keyword-only", "search", "x")
    assert "tantivy" in loaded
    assert not loaded & {"onnxruntime", "tokenizers", "numpy", "textual", "mcp", "huggingface_hub"}


def test_the_app_paints_without_the_parser_or_yaml(wiki):
    program = "import lorewell.cli.main, lorewell.cli.opening, lorewell.tui.running"
    loaded = imported_by(sys.executable, "-c", program)
    assert "textual" in loaded and not loaded & {"typer", "pydantic", "yaml", "numpy"}


def test_the_clients_import_nothing_heavy(wiki):
    def added_by(module):
        return imported_by(sys.executable, "-c", f"import {module}") - imported_by(
            sys.executable, "-c", ""
        )

    assert added_by("lorewell.client.hook") <= {"lorewell", "select", "zlib", "_socket"}
    assert added_by("lorewell.client.relay") - sys.stdlib_module_names == {"lorewell"}


def test_json_is_the_only_output(wiki):
    done = run("add", "--title", "T", "--json", "token=abc123def456")
    assert json.loads(done.stdout)["redactions"] == 1 and "redacted" in done.stderr
