"""What stays private with no setting changed. `front_ends/test_audiences.py` tries every route."""

import json
import shutil

import pytest

from lorewell.memory.admin import projects
from lorewell.memory.admin.wikis import init
from lorewell.memory.changes import erasure, inbox
from lorewell.memory.core.caller import Caller
from lorewell.memory.core.memory import begin_request
from lorewell.memory.mail import handoffs
from lorewell.memory.pages import merges, updates
from lorewell.memory.search import retrieval
from lorewell.memory.search.reach import Reach
from lorewell.tui.editor.drafts import Keeper, Unsaved, left_behind
from support import git, repository, tree, write
from support.agents import Agent, add, call, session_pages, stored
from support.upkeep import cli, saved

SECTION = "<private>Ann is ill</private>"
PLAN = "global/notes/plan.md"


def as_agent(memory):
    return memory.acting(kind="agent", name="codex")


def test_a_private_section_outlasts_a_rewrite_by_one_who_never_saw_it(memory):
    saved(memory, {PLAN: f"First.\n{SECTION}\nLast.\n"})
    seen = retrieval.read(as_agent(memory), PLAN).page
    assert "Ann" not in seen.text
    body = seen.body.replace("First", "Foremost")
    receipt = updates.edit(as_agent(memory), PLAN, body=body, revision=seen.revision)
    assert (memory.wiki.root / PLAN).read_text().endswith(f"Foremost.\n{SECTION}\nLast.\n")
    updates.edit(as_agent(memory), PLAN, body="All new.", revision=receipt.revision)
    assert (memory.wiki.root / PLAN).read_text().endswith(f"All new.\n\n{SECTION}\n")
    assert "stays on this machine" in retrieval.read(memory.next_request(), PLAN).cautions[0]
    assert "Ann" not in git(memory.wiki.root, "log", "-p")


def test_a_token_cannot_overwrite_a_page_that_it_does_not_see(memory, ann):
    saved(memory, {PLAN: f"---\ntitle: Plan\n---\n{SECTION}\n"})
    assert ann.patch(f"/api/pages/{PLAN}", json={"body": "x"}, headers={"If-Match": "*"}).is_error
    ann.post("/api/pages", json={"title": "Plan", "body": "x", "scope": "global"})
    assert SECTION in (memory.wiki.root / PLAN).read_text()


def test_an_agents_merge_keeps_the_sections_of_both_pages(memory):
    other = "global/notes/other.md"
    saved(memory, {PLAN: f"Plan.\n{SECTION}\n", other: "Other.\n<private>Bob left</private>\n"})
    revisions = [retrieval.read(as_agent(memory), path).page.revision for path in (PLAN, other)]
    given = {"refs": [PLAN, other], "revisions": revisions, "title": "Both", "body": "Merged."}
    call(memory, "memory_maintain", action="merge", **given)
    kept = b"".join(tree(memory.wiki.root).values()).decode()
    assert SECTION in kept and "Bob left" in kept
    assert not any(word in git(memory.wiki.root, "log", "-p") for word in ("Ann is", "Bob left"))


def test_a_merged_text_that_a_model_wrote_keeps_the_section(memory):
    saved(memory, {PLAN: f"Plan.\n{SECTION}\n", "global/notes/other.md": "Other.\n"})
    merges.merge(memory, [PLAN, "other"], body="Plan and other.")
    assert SECTION in (memory.wiki.root / PLAN).read_text()


def test_obsidians_excluded_files_stay_out_of_the_owners_search(memory):
    filters = json.dumps({"userIgnoreFilters": ["Old/", r"/\.tpl\.md$/", "/(/"]})
    pages = dict.fromkeys(["Old/a.md", "b.tpl.md", "Older/c.md"], "Quokka.")
    saved(memory, {".obsidian/app.json": f"\ufeff{filters}", **pages})
    found = retrieval.search(memory, "quokka", Reach(), 10)
    assert [hit.entry.path for hit in found.hits] == ["Older/c.md"]
    assert retrieval.read(memory, "Old/a.md").page.body == "Quokka."


def test_a_session_is_its_authors_until_the_project_shares_them(memory, served, ann):
    Agent(memory).work("Why is the quokka slow?", "The cause is a missing index.")
    for name in ("SessionStart", "UserPromptSubmit", "Stop", "SessionEnd"):
        event = {"hook_event_name": name, "session_id": "anns", "prompt": "Feed the quokka today"}
        ann.post("/api/hooks/claude?project=shop", json={"payload": event})
    served.hosted.runtime.finish_hooks()

    def found():
        return [hit["title"] for hit in ann.get("/api/search?q=quokka").json()["hits"]]

    assert len(found()) == 1 and "Feed the quokka" in found()[0]
    updates.edit(memory.next_request(), "projects/shop/_project.md", fields={"sessions": "shared"})
    assert len(found()) == 2


@pytest.mark.parametrize("folder", ["", "notes [old]/"])
def test_prompts_are_neither_staged_in_the_owners_repository_nor_open_to_others(home, repo, folder):
    owners = repository(home / "vault")
    old = "projects/shop/sessions/earlier.md"
    files = {"sessions/campaign.md": "Ours.", old: "---\ntype: session\n---\nA prompt."}
    write(owners / folder, files | {"projects/shop/_project.md": f"---\nfolders: [{repo}]\n---\n"})
    wiki = init(owners / folder, home / ".lorewell")[0]
    wiki.refresh()
    memory = begin_request(wiki, Caller(cwd=str(repo), keyword_only=True))
    worker = Agent(memory)
    worker.start()
    worker.prompt("From now on, always use quokka in this repository.")
    worker.edit(repo / "cart.py", "pass\n")
    worker.stop()
    worker.end()
    holding = [path for path, data in tree(wiki.root).items() if b"quokka" in data]
    assert len(holding) == 3
    assert {(wiki.root / path).stat().st_mode & 0o777 for path in [*holding, old]} == {0o600}
    git(owners, "add", "-A")
    staged = git(owners, "ls-files").replace(folder, "").split("\n")
    assert "sessions/campaign.md" in staged and not {*holding, old} & set(staged)
    assert not wiki.git_rules().ignores(old)  # Or `sync.sessions` could not share it.


def test_the_wiki_remembers_what_is_ignored_when_the_home_is_lost(memory, home):
    root = memory.wiki.root
    write(root, {"personal/diary.md": "Quokka.", "drafts/one.md": "Quokka."})
    cli("config", "set", "ignore", "personal/, drafts/")
    cli("config", "set", "ignore", "personal/")
    shutil.rmtree(home / ".lorewell")
    wiki = init(root, home / ".lorewell")[0]
    wiki.refresh()
    assert wiki.is_local("personal/diary.md") and not wiki.is_local("drafts/one.md")
    assert "personal" not in wiki.lookup.folders()
    (root / ".lorewellignore").unlink()
    assert not wiki.is_local("personal/diary.md")


def test_what_is_hidden_from_an_agent_follows_new_pages_and_scopes(memory):
    def hidden_after(files):
        write(memory.wiki.root, files)
        memory.wiki.refresh()
        return memory.next_request().acting(kind="agent").audience.hidden()

    first, second = "projects/diary/monday.md", "projects/diary/tuesday.md"
    assert hidden_after({".gitignore": "*day.md\n", first: "One."}) == {first}
    assert hidden_after({second: "Two."}) == {first, second}
    assert hidden_after({"projects/diary/_project.md": "---\nformat: 1\n---\n"}) == set()


def test_lifting_the_setting_leaves_no_file(memory):
    cli("config", "set", "ignore", "personal/")
    cli("config", "unset", "ignore")
    assert not memory.wiki.is_local("personal/diary.md")
    add(memory, "Any", "Change.")
    assert ".lorewellignore" not in tree(memory.wiki.root)


@pytest.mark.parametrize("by_hand", [True, False])
def test_a_token_follows_its_project(memory, served, home, by_hand):
    add(memory, "Ours", "Quokka.")
    client = served.client(served.token("ann", projects=["shop"]))
    if by_hand:
        (memory.wiki.root / "projects/shop").rename(memory.wiki.root / "projects/store")
        remotes = "---\nremotes: [example.com/zeta/shop]\n---\n"
        saved(memory, {"projects/shop/_project.md": remotes, "projects/shop/theirs.md": "Quokka."})
    else:
        projects.rename_project(memory.next_request(), "shop", "store")
    hits = client.get("/api/search?q=quokka").json()["hits"]
    assert [hit["path"] for hit in hits] == ["projects/store/notes/ours.md"]


def test_erasing_a_session_takes_what_was_learned_from_it_and_its_drafts(memory, repo):
    worker = Agent(memory)
    worker.start()
    worker.prompt("From now on, always use quokka in this repository.")
    worker.edit(repo / "cart.py", "pass\n")
    worker.stop()
    worker.end()
    path = session_pages(memory)[0].relative_to(memory.wiki.root).as_posix()
    Agent(memory).work("From now on, always use pnpm in this repository.")
    for unsaved in (Unsaved(path, "A quokka, half typed"), Unsaved("Another", "Still wanted")):
        (keeper := Keeper(memory.wiki)).keep(unsaved)
        keeper.release()
    write(memory.wiki.home / "drafts/tmp1", {path.split("/")[-1]: tree(memory.wiki.root)[path]})
    assert "quokka" in Agent(memory).start()
    erased = erasure.erase(memory.next_request(), path)
    assert any("learned/" in path for path in erased.proposals)
    assert b"quokka" not in stored(memory)
    assert [draft.name for draft in left_behind(memory.wiki)] == ["Another"]
    assert len(inbox.list_proposals(memory.next_request())) == 1 and "pnpm" in Agent(memory).start()


@pytest.mark.parametrize(
    ("host", "event", "tool", "given"),
    [
        ("claude", "PostToolUse", "Grep", {"pattern": "quokka", "path": "payroll"}),
        ("gemini", "AfterTool", "grep_search", {"pattern": "quokka", "dir_path": "payroll/"}),
    ],
)
def test_a_search_in_an_ignored_folder_is_not_stored(memory, repo, host, event, tool, given):
    write(repo, {".lorewell.toml": '[capture]\nignore_paths = ["payroll/**"]\n', "payroll/a": ""})
    agent = Agent(memory, host)
    agent.start()
    agent.send(event, tool_name=tool, tool_input=given)
    agent.send(event, tool_name=tool, tool_input={"pattern": "wombat"})
    assert b"quokka" not in stored(memory) and b"wombat" in stored(memory)


def test_an_old_handoff_gets_todays_rules_on_its_way_out(memory):
    left = handoffs.begin(as_agent(memory), "The import is half done. NEXT")
    file = memory.wiki.root / left.path
    file.write_text(file.read_text().replace("NEXT", f"Run mysql -uapp -pwalrus42. {SECTION}"))
    memory.wiki.refresh()
    told = Agent(memory).start()
    assert "half done" in told and "walrus42" not in told and "Ann" not in told


def test_the_word_redacted_is_no_redaction(memory):
    assert add(memory, "Logs", "The log says REDACTED, and [REDACTED] too.").redactions == 0
