import os

import pytest

from lorewell.memory.changes import history
from lorewell.memory.core.transaction import AlreadyDone
from lorewell.memory.pages import additions, relations, updates
from lorewell.memory.search import queries, reader
from lorewell.memory.search.reach import Reach
from lorewell_indexer.errors import Conflict, Invalid, LorewellError, NotFound, Refused
from support import tree, write


def found(memory, text, **reach):
    return [hit.entry.path for hit in queries.search(memory, text, Reach(**reach)).hits]


def saved(memory, files):
    write(memory.wiki.root, files)
    memory.wiki.refresh()


@pytest.mark.parametrize(
    ("page", "shown"),
    [
        ("tags: [money, b]\nfiles: [src/**]\n---\nUse cents.", "Use cents."),
        ("tags: [money]\ndescription: No floats\n---\nUse cents.", "No floats · Use cents."),
        ("tags: [money]\n---\n", "money"),
        (f"description: No floats\n---\n{'Filler. ' * 40}\n\nMoney is cents.", "Money is cents."),
    ],
)
def test_a_snippet_reads_as_prose_and_not_as_header_values(memory, page, shown):
    saved(memory, {"global/prices.md": f"---\n{page}"})
    [hit] = queries.search(memory, "money").hits
    assert hit.snippet == shown


def test_a_new_page_is_filed_stamped_and_searchable_at_once(memory):
    agent = memory.acting(kind="agent", name="codex", session="s1")
    fields = {"type": "Discovery", "tags": "a, #b", "files": ["src/**"], "expires": "2099-1-2"}
    receipt = additions.add(agent, "Prices are cents", "Never floats.", fields=fields)
    assert receipt.path == "projects/shop/discoveries/prices-are-cents.md"
    page = reader.read(memory, receipt.id)
    assert (page.revision, page.tags, page.body) == (
        receipt.revision,
        ["a", "b"],
        "Never floats.\n",
    )
    stamps = [page.fields[key] for key in ("agent", "session", "remote", "branch", "expires")]
    assert stamps == ["codex", "s1", "example.com/acme/shop", "main", "2099-01-02"]
    assert page.fields["confirmed"] == page.fields["commit"]
    assert found(memory, "floats") == [receipt.path]


def test_an_agent_cannot_give_its_own_provenance(memory):
    with pytest.raises(Invalid, match="stamps 'agent'"):
        additions.add(memory.acting(kind="agent"), "T", "b", fields={"Agent": "human"})


@pytest.mark.parametrize("title", ["Daily", "daily", " DAILY!"])
def test_a_second_page_of_one_title_is_a_conflict(memory, title):
    first = additions.add(memory, "Daily", "one")
    with pytest.raises(Conflict, match=f"{first.path}.*Append"):
        additions.add(memory, title, "two", fields={"type": "fact"})
    assert reader.read(memory, first.path).body == "one\n"
    assert additions.add(memory, title, "elsewhere", scope="global").path == "global/notes/daily.md"


def test_a_spaced_title_meets_a_hyphenated_file(memory):
    saved(memory, {"global/release-plan.md": "by hand"})
    with pytest.raises(Conflict, match=r"global/release-plan\.md"):
        additions.add(memory, "Release Plan", "x", scope="global")


@pytest.mark.parametrize("titles", [("🎉", "🚀"), ("字" * 40 + "甲", "字" * 40 + "乙")])
def test_different_titles_with_one_file_name_get_two_pages(memory, titles):
    assert len({additions.add(memory, title, "x").path for title in titles}) == 2


def test_an_edit_changes_only_what_was_asked(memory, clock):
    text = "\ufeff---\r\nz: 1\r\n# note\r\na: 'x'\r\n---\r\nBody\r\n"
    saved(memory, {"n.md": text})
    updates.edit(memory, "n", fields={"a": "y"}, append="More")
    assert tree(memory.wiki.root)["n.md"].decode() == text.replace("'x'", "'y'") + "More\r\n"


def test_only_a_content_edit_refreshes_updated(memory, clock):
    saved(memory, {"n.md": "---\nupdated: 2020-01-01\n---\nBody\n"})
    updates.edit(memory, "n", fields={"tags": "a"})
    assert reader.read(memory, "n").fields["updated"] == "2020-01-01"
    clock.now = 4102444800
    updates.edit(memory, "n", append="x")
    assert reader.read(memory, "n").fields["updated"] == "2100-01-01"


def test_a_stale_revision_is_refused_with_the_current_one(memory):
    first = additions.add(memory, "T", "one")
    second = updates.edit(memory, "T", append="two", revision=first.revision)
    with pytest.raises(Conflict, match=second.revision):
        updates.edit(memory, "T", body="three", revision=first.revision)


def test_an_edit_that_changes_nothing_records_nothing(memory, clock):
    first = additions.add(memory, "T", "one")
    before = history.history(memory)
    clock.advance(days=1)
    again = updates.edit(memory, "T", body="one", fields={"title": "T", "absent": None})
    assert (again.changed, again.revision) == (False, first.revision)
    assert history.history(memory) == before


@pytest.mark.parametrize("change", [{"fields": {"tags": "x"}}, {"body": "x"}])
def test_a_broken_header_is_refused_with_its_line(memory, change):
    files = {"n.md": "---\na: 1\ntitle: Cache: notes\n---\nBody\n"}
    saved(memory, files)
    with pytest.raises(Invalid, match="line 3"):
        updates.edit(memory, "n", **change)
    assert tree(memory.wiki.root)["n.md"].decode() == files["n.md"]


def test_a_file_in_another_encoding_is_never_rewritten(memory):
    saved(memory, {"n.md": "café".encode("cp1252")})
    with pytest.raises(Invalid, match="not UTF-8"):
        updates.edit(memory, "n", append="x")


@pytest.mark.parametrize(
    "fields", [{"expires": "soon"}, {"priority": "11"}, {"tier": "x"}, {"pinned": "maybe"}]
)
def test_values_that_lorewell_acts_on_are_checked_only_in_scopes(memory, fields):
    saved(memory, {"global/a.md": "x", "vault/b.md": "x"})
    with pytest.raises(Invalid):
        updates.edit(memory, "a", fields=fields)
    assert updates.edit(memory, "b", fields=fields).changed


def test_nothing_leads_a_write_out_of_the_wiki(memory, tmp_path):
    outside = tmp_path / "outside"
    write(outside, {"secret.md": "kept"})
    root = memory.wiki.root
    (root / "link").symlink_to(outside)
    (root / "file.md").symlink_to(outside / "secret.md")
    (root / "global/facts").symlink_to(outside)
    memory.wiki.refresh()
    attempts = [
        *(
            lambda ref=ref: updates.edit(memory, ref, append="x")
            for ref in (
                "link/secret.md",
                "file.md",
                "../../outside/secret.md",
                f"{outside}/secret.md",
            )
        ),
        lambda: additions.add(memory, "T", "x", project="../../outside"),
        lambda: additions.add(memory, "T", "x", scope="global", fields={"type": "fact"}),
    ]
    for attempt in attempts:
        with pytest.raises(LorewellError):
            attempt()
    odd = additions.add(memory, "../../x", "x", fields={"type": "../../../outside"})
    assert odd.path == "projects/shop/outsides/x.md"
    assert tree(outside) == {"secret.md": b"kept"}


def test_a_replaced_fact_is_kept_but_not_served(memory):
    old = additions.add(memory, "Package manager", "use npm")
    new = additions.add(memory, "Package manager", "use pnpm", supersedes=[old.id])
    assert found(memory, "package manager") == [new.path]
    assert len(found(memory, "package manager", include_superseded=True)) == 2
    shown = reader.show(memory, old.path)
    assert (shown.page.fields["status"], shown.links) == ("superseded", [new.path])
    assert reader.read(memory, "Package manager").path == new.path


def test_supersedes_typed_by_hand_counts_in_a_scope_only(memory):
    pages = {"old.md": "apple", "new.md": '---\nsupersedes: ["[[./old]]"]\n---\napple'}
    saved(
        memory,
        {f"{place}/{name}": text for place in ("global", "vault") for name, text in pages.items()},
    )
    assert sorted(found(memory, "apple")) == ["global/new.md", "vault/new.md", "vault/old.md"]


def test_typed_links_give_backlinks(memory):
    a, b = additions.add(memory, "A", "x"), additions.add(memory, "B", "x")
    additions.add(memory, "B", "a namesake", scope="global")
    assert relations.link(memory, a.path, b.path, "contradicts").changed
    assert not relations.link(memory, a.path, b.path, "contradicts").changed
    assert reader.show(memory, b.path).backlinks == [a.path]


def test_an_ambiguous_name_lists_the_pages(memory):
    saved(memory, {"a/n.md": "x", "b/n.md": "x"})
    with pytest.raises(Invalid, match=r"a/n\.md, b/n\.md"):
        reader.read(memory, "n")
    with pytest.raises(NotFound):
        reader.read(memory, "other")


def test_a_retried_request_is_not_applied_twice(memory):
    additions.add(memory, "Log", "start")
    updates.edit(memory.acting(request_key="k"), "Log", append="once")
    with pytest.raises(AlreadyDone):
        updates.edit(memory.acting(request_key="k"), "Log", append="once")
    assert reader.read(memory, "Log").body == "start\nonce\n"


def test_a_newer_format_opens_read_only(memory):
    saved(memory, {"global/_global.md": "---\nformat: 2\n---\n", "global/a.md": "apple"})
    assert found(memory, "apple") == ["global/a.md"]
    with pytest.raises(Refused, match="newer format"):
        additions.add(memory, "T", "x")


def test_an_edit_keeps_the_files_permissions(memory):
    saved(memory, {"n.md": "x"})
    os.chmod(memory.wiki.root / "n.md", 0o640)
    updates.edit(memory, "n", append="y")
    assert (memory.wiki.root / "n.md").stat().st_mode & 0o777 == 0o640
