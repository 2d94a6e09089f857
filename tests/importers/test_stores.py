import json
import re

from lorewell.importers.discovery import found_stores
from lorewell.importers.importing import import_store
from lorewell.memory.search import queries
from lorewell.memory.search.reach import Reach
from support import repository, write
from support.imports import SAMPLES, bring, has, links, page, reasons, skipped

SHOP = "projects/shop-web"


def found_titles(memory, words):
    return [hit.entry.title for hit in queries.search(memory, words, Reach(all=True)).hits]


def test_ai_memory(memory):
    report = bring(memory, "ai-memory")
    assert len(report.added) == 7 and "global/notes/small-commits.md" in report.added
    assert "ledger" in reasons(report) and "never approved" in reasons(report)
    cents = page(memory, f"{SHOP}/decisions/prices-in-cents.md")
    assert has(cents, pinned="true", created="2026-09-14T10:02:11Z", tags=["billing", "canonical"])
    assert has(cents, entities=["price_cents", "cart"], generated_by="process:ai-memory/3.5.0")
    assert "[[shop-api:concepts/money]]" in cents.body
    coupons = f"{SHOP}/gotchas/coupon-rounding.md"
    assert set(links(memory, cents.path)) == {f"{SHOP}/decisions/prices-as-floats.md", coupons}
    assert has(
        page(memory, coupons), title="Round coupons once per order", files=["src/cart/totals.ts"]
    )
    assert has(page(memory, "staging-freeze"), expires="2026-10-01")
    assert "Store prices as floats" not in found_titles(memory, "prices floats")


def test_agent_memory_git_is_filed_by_remote(memory, home):
    report = bring(memory, "agent-memory-git")
    assert len(report.added) == 5 and "staged" in reasons(report)
    clone = repository(home / "elsewhere", "git@git.example.com:acme/shop-web.git")
    assert memory.acting(cwd=str(clone)).project.folder == SHOP
    freeze = page(memory, "20261225-v3-freeze-xjc1")
    assert freeze.title == "shop-web v3 freeze: no schema migrations after 2027-02-15"
    assert has(freeze, type="fact", agent="claude-code", commit="90029f7", host="laptop")
    assert links(memory, freeze.path) == [f"{SHOP}/references/deploy-dashboard.md"]
    assert (
        page(memory, "global/preferences/回复语言.md").body
        == "回复用中文，代码和提交信息用英文。\n"
    )


def test_ai_memory_mcp(memory):
    bring(memory, "ai-memory-mcp", SAMPLES / "ai-memory-mcp/export.json")
    new = page(memory, "3e23e816-0039-494a-b389-4f6564e1b134")
    assert has(new, priority="8", created="2026-09-08T14:21:07Z", access_count="12")
    assert links(memory, new.path) == [f"{SHOP}/notes/sessions-live-in-redis.md"]
    assert found_titles(memory, "login sessions") == ["Sessions live in Postgres"]
    goal = page(memory, "Sprint goal: guest checkout")
    assert has(goal, tier="mid", expires="2026-09-25T09:00:00Z", confidence="0.8")
    assert links(memory, goal.path) == [new.path]
    assert has(page(memory, "global/notes/user-correction-use-pnpm.md"), basis="human")


def test_aide_takes_each_memory_once(memory):
    assert len(bring(memory, "aide").added) == 6
    gotcha = page(memory, f"{SHOP}/gotchas/the-payment-mock-ignores-the-currency-field.md")
    assert has(gotcha, priority="9", basis="observed", updated=None, created="2026-09-12T10:05:00Z")
    assert has(page(memory, "global/learnings/prefers-table-driven-tests.md"), basis="human")
    assert found_titles(memory, "order mail") == ["Queue order mail: one job per order"]


def test_aide_markdown_alone(memory):
    report = bring(memory, "aide", SAMPLES / "aide/exports/abandoned.md")
    assert report.added == [f"{SHOP}/abandoned/caching-the-cart-in-localstorage.md"]
    found = page(memory, report.added[0])
    assert found.body.endswith("overwrote each other.\n") and has(found, session="7f3a9c21")


def test_kiki(memory):
    assert f"_archive/{SHOP}/facts/preview-port.md" in bring(memory, "kiki").added
    node = page(memory, f"{SHOP}/facts/node-version-for-builds.md")
    assert has(node, basis="observed", refs=["/home/dev/shop-web/.nvmrc"], created="2026-09-15")
    assert has(
        node, check_until="2027-03-01T00:00:00Z", basis_note="The build failed on a newer Node."
    )
    assert has(page(memory, "global/feedback/review-order.md"), pinned="true", basis=None)
    assert page(memory, "Release checklist").fields["id"] != "new"


def test_basic_memory_links_by_title_permalink_and_address(memory):
    assert len(bring(memory, "basic-memory").added) == 6
    database, queue = page(memory, "Database").path, page(memory, "Job Queue")
    assert has(queue, review_by="platform", source_status="open", tags=["queue", "infra"])
    assert "[[Missing Note]]" in queue.body and links(memory, database) == [queue.path]
    for ref in (queue.path, "C++ / HTTP: parseHttpRequest?", "remove-no-verify-from-scripts"):
        assert links(memory, ref) == [database]
    assert "`[[not a link]]`" in page(memory, "C++ / HTTP: parseHttpRequest?").body


def test_markdown_as_people_save_it(memory, home):
    files = {
        "a/Index.md": "\ufeff---\r\nTags: x, y\r\ncreated: 3 March 2026\r\n---\r\n"
        "[b](../b/Index.md#Top)",
        "b/Index.md": "---\ntitle: Cache: notes\nexpires: soon\norigin: a book\n---\n[[a/Index|a]]",
        "latin.md": "café".encode("latin-1"),
        "picture.png": b"\x89PNG",
        ".obsidian/x.md": "hidden",
    }
    write(home / "notes", files)
    report = bring(memory, "markdown", home / "notes")
    first, second = report.added
    assert has(page(memory, first), tags=["x", "y"], created="2026-03-03")
    assert has(
        page(memory, second), title="Cache: notes", source_expires="soon", source_origin="a book"
    )
    assert (links(memory, first), links(memory, second)) == ([second], [first])
    assert [skip.item for skip in report.skipped] == [".obsidian", "latin.md", "picture.png"]


def test_the_hosts_own_memories_are_found_without_a_path(memory, home, repo):
    claude = f".claude/projects/{re.sub('[^A-Za-z0-9]', '-', str(repo))}/memory"
    header = "---\nname: {}\ndescription: {}\nmetadata:\n  type: {}\n---\n"
    assert found_stores() == []
    files = {
        f"{claude}/MEMORY.md": "# Index\n\n- [Tabs](tabs.md) — indent\n",
        f"{claude}/tabs.md": header.format("use-tabs", "Style: tabs", "user")
        + "See [[the-freeze]].",
        f"{claude}/freeze.md": header.format("the-freeze", "Freeze", "project") + "In March.",
        ".codex/memories/MEMORY.md": f"# Task Group: Billing\n\napplies_to: cwd={repo}\n",
        ".codex/memories/raw_memories.md": "raw",
        ".gemini/GEMINI.md": "Hi.\n## Gemini Added Memories\n- Likes pnpm.\n## Other\n- No.\n",
        ".gemini/tmp/x/.project_root": str(repo),
        ".gemini/tmp/x/memory/MEMORY.md": "# Ports\n\nThe preview uses 4173.\n",
    }
    write(home, files)
    added = {
        s.format: import_store(memory.next_request(), s.format, s.paths).added
        for s in found_stores()
    }
    assert added == {
        "claude": ["projects/shop/facts/the-freeze.md", "projects/shop/preferences/use-tabs.md"],
        "codex": ["projects/shop/learnings/billing.md"],
        "gemini": ["global/facts/likes-pnpm.md", "projects/shop/notes/memory.md"],
    }
    assert links(memory, "Style: tabs") == ["projects/shop/facts/the-freeze.md"]
    assert memory.next_request().project.project == "shop"


def test_json_values_in_other_spellings(memory, home):
    record = {"id": 7, "title": None, "content": "Use tabs.", "namespace": "Global"}
    record |= {"priority": 8.0, "tier": "LONG", "tags": "a, b", "created_at": "1788616800"}
    write(home, {"a.json": json.dumps({"memories": [record]})})
    assert bring(memory, "ai-memory-mcp", home / "a.json").added == ["global/notes/use-tabs.md"]
    expected = {"priority": "8", "tier": "long", "tags": ["a", "b"], "source_id": "7"}
    assert has(page(memory, "Use tabs"), created="2026-09-05T14:00:00Z", **expected)


def test_ai_memory_before_2_0_and_as_a_bundle(memory, home):
    files = {
        "w/p/_meta.md": "---\nproject: api\n---\n",
        "w/p/_rules/tabs.md": "# Tabs\n\nAlways.",
        "w/p/log-2026-01.md": "---\ntype: Note\n---\nA page with a ledger's name.",
        "w/broken/_meta.md": "café".encode("latin-1"),
        "w/broken/notes/a.md": "A.",
        "bundle/index.md": '---\nokf_version: "0.2"\n---\n- gotchas',
        "bundle/gotchas/cache.md": "---\ntype: Gotcha\n---\nClear it.",
    }
    write(home / "old", files)
    report = bring(memory, "ai-memory", home / "old")
    assert report.added == [
        "projects/shop/gotchas/cache.md",
        "projects/api/rules/tabs.md",
        "projects/api/notes/log-2026-01.md",
    ]
    assert set(skipped(report)) == {
        "api/_meta.md",
        "bundle/index.md",
        "w/broken/_meta.md",
        "w/broken/notes/a.md",
    }


def test_aides_older_shared_files(memory, home):
    entry = "### {0}\n\n<!-- aide:id=01MEMORY{0} tags=a,b date=2026-02-03 -->\n\n{0} it.\n\n---\n\n"
    files = {
        "memories/gotcha.md": "---\ncategory: gotcha\ncount: 2\n---\n\n# Gotchas\n\n"
        + "".join(map(entry.format, ("Flush", "Retry"))),
        "decisions/db.md": "---\ntopic: db\ndecision: Postgres\ndate: 2026-02-01\n---\nOld.",
        "decisions/README.md": "# Decisions",
    }
    write(home / "shared", files)
    report = bring(memory, "aide", home / "shared")
    assert len(report.added) == 3 and list(skipped(report)) == ["decisions/README.md"]
    flush = page(memory, "projects/shop/gotchas/flush-it.md")
    assert flush.body == "Flush it.\n" and has(flush, tags=["a", "b"], created="2026-02-03")
    assert has(page(memory, "Postgres"), created="2026-02-01")


def test_codexs_skills_notes_and_second_store(memory, home):
    files = {
        "memories/MEMORY.md": "# Task Group: CI\n\nOne.\n\n# Task Group: CI\n\nTwo.\n",
        "memories/memory_summary.md": "First store.",
        "memories/rollout_summaries/bad.md": "café".encode("latin-1"),
        "memories/skills/release/SKILL.md": "---\nname: release\n---\nTag, then push.",
        "memories/extensions/ad_hoc/notes/1-tabs.md": "# Tabs\n\nUse them.",
        "memories_v2/memory_summary.md": "Second store.",
    }
    write(home / ".codex", files)
    report = import_store(memory.next_request(), "codex")
    bodies = {page(memory, path).body.splitlines()[-1] for path in report.added}
    assert bodies == {
        "One.",
        "Two.",
        "First store.",
        "Second store.",
        "Tag, then push.",
        "Use them.",
    }
    assert list(skipped(report)) == ["memories/rollout_summaries/bad.md"]


def test_other_lists_in_an_export_and_a_kiki_personas_entry(memory, home):
    export = json.loads((SAMPLES / "ai-memory-mcp/export.json").read_text())
    scope = {"kind": "persona", "personaId": "editor"}
    entry = {"format": "kiki-memory-v1", "scope": scope, "id": "m_1", "title": "Tone"}
    write(home, {"a.json": json.dumps(export | {"revisions": [{}, {}]})})
    write(home, {"a.md": f"---\n{json.dumps(entry)}\n---\nPlain."})
    assert list(skipped(bring(memory, "ai-memory-mcp", home / "a.json"))) == [
        "a.json, revisions (2)"
    ]
    bring(memory, "kiki", home / "a.md")
    assert has(page(memory, "Tone"), source_persona="editor")
