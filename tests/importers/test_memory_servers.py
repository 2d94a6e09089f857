"""claude-mem, the MCP memory server and mem0. tests/data/README.md says who wrote each store."""

import contextlib
import json
import sqlite3

import pytest

from lorewell.importers.importing import import_store
from lorewell_indexer.errors import Invalid
from support import tree, write
from support.imports import DATA, as_lines, bring, has, links, page, skipped, zipped

SHOP = "projects/shop-web"
GRAPH = (DATA / "stores/memory.jsonl").read_text()


@contextlib.contextmanager
def running(file, dump, then=""):
    """A database whose owner has it open, so that its rows are only in the write-ahead log."""
    file.parent.mkdir(exist_ok=True)
    with contextlib.closing(sqlite3.connect(file)) as database:
        script = (DATA / "stores" / dump).read_text()
        database.executescript(f"PRAGMA journal_mode = WAL; {script} {then}")
        yield


def test_claude_mem_is_read_while_it_runs(memory, home):
    with running(home / ".claude-mem/claude-mem.db", "claude-mem.sql"):
        before = tree(home / ".claude-mem")
        report = import_store(memory.next_request(), "claude-mem")
        assert tree(home / ".claude-mem") == before
    assert report.added == [
        f"{SHOP}/gotchas/coupons-were-rounded-twice.md",
        f"{SHOP}/decisions/tax-is-added-after-coupons.md",
        f"{SHOP}/facts/friday-freeze.md",
        f"{SHOP}/sessions/2026-12-29-fix-the-one-cent-error-in-coupon-totals.md",
        f"{SHOP}/sessions/2026-12-29-why-is-the-search-box-slow.md",  # from a worktree
    ]
    gotcha, session = page(memory, report.added[0]), page(memory, report.added[3])
    assert has(gotcha, files=["src/cart/totals.ts"], session=session.fields["session"])
    assert "\n\n- roundCents runs once per order\n" in gotcha.body
    order = ["one cent off. Why?", "rounded twice", "**Next steps:** Add a test", "agree now?"]
    assert sorted(order, key=session.body.index) == order
    assert list(skipped(report)) == ["claude-mem.db, tool_uses (1 row)"]
    assert bring(memory, "claude-mem").unchanged == 4  # Its export of one project.


def test_claude_mem_keeps_routine_and_sensitive_notes_on_the_sessions_page(memory, home):
    older = """
        UPDATE observations SET type = 'sensitive' WHERE id = 1;
        UPDATE observations SET type = 'change', title = NULL, narrative = NULL, facts = NULL,
            text = 'Moved the tax line', files_modified = 'tax.ts' WHERE id = 2;
        ALTER TABLE sdk_sessions RENAME content_session_id TO claude_session_id;
        ALTER TABLE sdk_sessions RENAME memory_session_id TO sdk_session_id;
        ALTER TABLE observations RENAME memory_session_id TO sdk_session_id;
        DROP TABLE user_prompts;
    """
    with running(home / "old.db", "claude-mem.sql", older):
        _, path, _ = bring(memory, "claude-mem", home / "old.db").added
    session = page(memory, path)
    for text in ("cent off. Why?", "### Change: Moved the tax line", "> - roundCents runs once"):
        assert text in session.body
    assert has(session, changed=["src/cart/totals.ts", "tax.ts"])


def test_another_database_is_refused(memory, home):
    write(home, {"text.db": "Not a database at all."})
    with pytest.raises(Invalid, match="damaged"):
        bring(memory, "claude-mem", home / "text.db")
    with running(home / "a.db", "mem0-history.sql"), pytest.raises(Invalid, match="no table of"):
        bring(memory, "claude-mem", home / "a.db")


def test_the_graphs_entities_become_linked_pages(memory, home):
    write(home, {"memory.json": GRAPH})
    service, orders, prices, mail = bring(memory, "mcp-memory", home / "memory.json").added
    assert prices == "global/decisions/prices-in-cents.md"
    assert page(memory, service).body == (
        "- Written in Go\n- Retries a payment three times\n- Owned by the payments team\n\n"
        "## Relations\n\n- writes to [[orders-db-eu-west|Orders DB (eu/west)]]\n"
        "- follows [[prices-in-cents|Prices in cents]]\n"
    )
    assert set(links(memory, service)) == {orders, prices} and links(memory, mail) == [service]
    assert has(page(memory, orders), title="Orders DB [eu/west]", tags=["database"])
    # As the server renames it, and as an editor saves it.
    write(home, {"memory.jsonl": "\ufeff" + GRAPH.replace("\n", "\r\n")})
    assert bring(memory, "mcp-memory", home / "memory.jsonl").unchanged == 4


def test_a_graph_with_bad_lines_and_namesakes_in_a_repository(memory, repo):
    again = {"type": "entity", "name": "checkout_service", "observations": ["Has no cache"]}
    loose = {"type": "relation", "from": "Mail worker", "to": "Nobody", "relationType": "mails"}
    write(
        repo,
        {
            "memory.jsonl": '{"type":"ent\n'
            + as_lines({"a": 1})
            + GRAPH
            + "\n"
            + as_lines(again, loose)
        },
    )
    report = bring(memory, "mcp-memory", repo / "memory.jsonl")
    assert list(skipped(report)) == ["memory.jsonl, line 1", "memory.jsonl, line 2"]
    assert "- Has no cache" in page(memory, "projects/shop/facts/checkout-service.md").body
    assert page(memory, "Mail worker").body.endswith("- mails Nobody\n")


def test_what_read_graph_returns(memory, home):
    items = [json.loads(line) for line in GRAPH.splitlines()]
    write(home, {"a.json": json.dumps({"entities": items[:3], "relations": items[3:]}, indent=2)})
    assert len(bring(memory, "mcp-memory", home / "a.json").added) == 4
    assert len(links(memory, "Checkout_Service")) == 2
    write(home, {"a.json": json.dumps(items, indent=2), "memory.jsonl": ""})
    assert bring(memory, "mcp-memory", home / "a.json").unchanged == 4
    assert skipped(bring(memory, "mcp-memory", home / "memory.jsonl")) == {
        "memory.jsonl": "it holds no entity"
    }


def test_mem0(memory):
    report = bring(memory, "mem0")
    assert len(report.added) == 4 and not report.skipped
    preview = page(memory, f"{SHOP}/facts/the-preview-server-listens-on-port-4173.md")
    assert has(preview, files=["vite.config.ts"], agent="helper", session="run-7", user_id="dev")
    assert preview.body.endswith("\nIt needs PREVIEW=1.\n") and has(preview, hash=None)
    assert has(page(memory, "Prefers pnpm to npm in every repository"), type="preference")
    assert has(page(memory, "Staging is frozen for the sale"), expires="2027-01-15")


def test_mem0s_history_gives_the_last_state_of_each_memory(memory, home):
    with running(home / ".mem0/history.db", "mem0-history.sql"):
        report = import_store(memory.next_request(), "mem0")
    assert len(report.added) == 4 and "global/facts/deploys-happen-on-tuesday.md" in report.added
    assert list(skipped(report).values()) == ["it was deleted in mem0"]
    assert bring(memory, "mem0").added == []


def test_mem0s_other_forms(memory, home):
    def kept(number, state):
        return {"id": f"o{number}", "content": f"Kept {number}", "state": state} | ties

    ties = {"app_id": "a", "category_ids": ["c"]}
    backup = {"apps": [{"id": "a", "name": "cursor"}], "categories": [{"id": "c", "name": "work"}]}
    backup["memories"] = [kept(1, "active"), kept(2, "archived"), kept(3, "deleted")]
    hosted = {"results": [{"id": "h", "memory": "Hosted", "app_id": "api"}], "next": "?page=2"}
    block = "---\nid: {0}\ncreated_at: 2026-05-01\ntype: decision\nfiles: a.py, b.py\n---\n{0}\n\n"
    files = {
        "backup.zip": zipped({"memories.json": backup, "memories.jsonl.gz": "x"}),
        "hosted.json": json.dumps(hosted | {"relations": [{"source": "a"}]}),
        "lines.jsonl": as_lines({"id": "l", "memory": "Line"}, {"id": "m", "memory": "Next"}),
        "mem0-export-shop-2026-05-02.md": block.format("First") + block.format("Second"),
    }
    write(home / "mem0", files)
    report = bring(memory, "mem0", home / "mem0")
    assert report.added == [
        *("global/facts/kept-1.md", "_archive/global/facts/kept-2.md"),
        *("projects/api/facts/hosted.md", "global/facts/line.md", "global/facts/next.md"),
        *("projects/shop/decisions/first.md", "projects/shop/decisions/second.md"),
    ]
    assert has(page(memory, "Kept 1"), tags=["work"], agent="cursor")
    assert has(page(memory, "Second"), files=["a.py", "b.py"], created="2026-05-01")
    assert set(skipped(report)) == {
        *("o3", "backup.zip/memories.jsonl.gz"),
        *("hosted.json, relations (1)", "the pages after hosted.json"),
    }
