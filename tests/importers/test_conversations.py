import json
import shutil

import pytest

from lorewell.importers import saving
from lorewell.memory.briefing import briefing
from lorewell.memory.changes import undoing
from lorewell.memory.pages import additions
from lorewell.memory.search import queries
from lorewell.memory.upkeep import sweeper
from lorewell_indexer.errors import Conflict
from support import tree, write
from support.imports import DATA, SAMPLES, bring, page, reasons


def chats(file, texts):
    said = ([{"sender": "human", "text": text}] for text in texts)
    every = [{"uuid": f"c{n}", "name": f"Chat {n}", "chat_messages": m} for n, m in enumerate(said)]
    file.write_text(json.dumps(every))
    return file


def test_chatgpt_keeps_the_kept_branch_from_a_zip(memory, home):
    archive = shutil.make_archive(home / "export", "zip", SAMPLES, "chatgpt")
    (path,) = bring(memory, "chatgpt", home / archive).added
    assert path == "global/sessions/2026-09-05-paging-the-orders-list.md"
    body = page(memory, path).body
    assert "OFFSET" not in body and "asset_pointer" not in body
    order = ["page through", "keyset", "(image)", "200_000 // 50", "> 4000", "4,000 pages"]
    assert sorted(order, key=body.index) == order
    assert bring(memory, "chatgpt").unchanged == 1


def test_claude_ai(memory):
    report = bring(memory, "claude-ai")
    body = page(memory, "Duplicate payment webhooks").body
    assert (
        "Thirty days covers" in body and "POST /hooks/pay" in body and "appears twice" not in body
    )
    assert "projects/shop-web/references/glossary.md" in report.added
    assert reasons(report) == "it has no messages it is about the account"


def test_slack_joins_a_thread_across_days(memory):
    day, thread = (page(memory, path) for path in bring(memory, "slack").added)
    assert (day.title, day.body) == (
        "#shop-web on 2026-09-10",
        "**ci, 2026-09-10 10:00:**\n\n> Build 42 passed\n",
    )
    assert "@Dev Two search takes > 2 s, see run 41 (https://ci.example.com/runs/41)" in thread.body
    assert thread.body.endswith(
        "**Dev One, 2026-09-11 08:00:**\n\n> Index added, search takes 40 ms.\n"
    )


@pytest.mark.parametrize("host", ["claude", "codex", "gemini"])
def test_transcripts_become_session_pages_of_their_project(memory, home, repo, host):
    text = (DATA / f"transcripts/{host}.jsonl").read_text().replace("/home/dev/shop-web", str(repo))
    name = {"claude": "a", "codex": "rollout-a", "gemini": "session-a"}[host]
    write(home / "past", {f"x/chats/{name}.jsonl": text + '{"cut', "x/.project_root": str(repo)})
    write(repo, {".lorewell.toml": '[capture]\nignore_paths = ["README.md"]'})
    (hidden,) = bring(memory, f"{host}-sessions", home / "past").added
    assert "README" not in page(memory, hidden).text
    (repo / ".lorewell.toml").unlink()
    (path,) = bring(memory, f"{host}-sessions", home / "past").updated
    found = page(memory, path)
    end = memory.lookup.entry(path).fields.text("session")[-8:]
    assert path == f"projects/shop/sessions/2026-12-25-how-do-we-deploy-the-shop-{end}.md"
    assert found.body.startswith("## 17:24 How do we deploy the shop?\n\n- Read `README.md`")
    assert found.body.endswith("> Run make release from the main branch.\n")
    assert "pnpm" not in found.text and found.fields["agent"].startswith(host)


def test_conversations_are_history(memory, clock):
    bring(memory, "chatgpt")
    additions.add(memory, "Paging the orders list", "Use keyset pagination on (created_at, id).")
    hits = queries.search(memory, "keyset pagination orders").hits
    assert [hit.entry.type for hit in hits] == ["note", "session"]
    assert "sessions/" not in briefing.briefing(memory)
    clock.advance(days=400)
    assert sweeper.sweep(memory.next_request()).archived == []


def test_a_key_over_several_lines_is_redacted_and_odd_text_survives(memory, home):
    key = "-----BEGIN PRIVATE KEY-----\nMIIEvQIBADANBgkqhkiG9w0BAQEF\n-----END PRIVATE KEY-----"
    report = bring(memory, "claude-ai", chats(home / "a.json", [key, "half \ud83d and \0 more"]))
    assert "MIIE" not in page(memory, "Chat 0").text and report.redactions == 1
    assert "half \ufffd and  more" in page(memory, "Chat 1").body


def test_an_import_written_in_batches_is_still_all_or_nothing(memory, home, monkeypatch):
    monkeypatch.setattr(saving, "_BATCH_BYTES", 500)
    file, before = chats(home / "a.json", ["word " * 50] * 7), tree(memory.wiki.root)
    report = bring(memory, "claude-ai", file)
    assert len(report.added) == 7 and queries.count_pages(memory) == 7
    undoing.undo(memory)
    assert tree(memory.wiki.root) == before

    def meddle(self, original=saving.Pending._batches):
        write(memory.wiki.root, {report.added[-1]: "Mine."})
        return original(self)

    monkeypatch.setattr(saving.Pending, "_batches", meddle)
    with pytest.raises(Conflict, match="changed during the import"):
        bring(memory, "claude-ai", file)
    assert tree(memory.wiki.root) == before | {report.added[-1]: b"Mine."}
