"""The web wiki's history, review, attachments and lists."""

import os
import re
from html import unescape

import pytest

from lorewell.memory.changes import history, inbox
from lorewell.memory.pages import additions, feedback, page_moves, removal, updates
from support import write

PORT = "projects/shop/notes/port.md"


def main(answer):
    assert answer.status_code == 200
    return answer.text[answer.text.index("<main") : answer.text.index("</main>")]


def words(answer):
    return " ".join(unescape(re.sub("<[^>]*>", " ", main(answer))).split())


def signed_in(served, *token, **limits):
    browser = served.client()
    browser.post("/web/sign-in", data={"token": served.token(*token, **limits)})
    return browser


@pytest.fixture
def port(memory):
    additions.add(memory, "Port", "The port is 80 today.")
    additions.add(memory, "Salary", "Secret", project="payroll")
    return memory.wiki.root / PORT


def test_time_and_author_come_from_history(served, ann, wiki, port, clock):
    write(wiki.root, {"diary.md": "---\ndate: 2037-06-01\n---\n"})
    os.utime(wiki.root / "diary.md", (clock(), clock()))
    history.record_outside_edits(wiki)
    clock.advance(days=3)
    served.client(served.token("bob")).patch(f"/api/pages/{PORT}", json={"append": "Or 81."})
    changed = re.search(r"Changed (\S+) \S+ UTC by bob", words(ann.get(f"/web/pages/{PORT}")))
    home = words(ann.get("/web/"))
    assert f"Recently changed Port note projects/shop/notes bob · {changed[1]}" in home
    assert "2037" not in home

    clock.advance(days=3)
    port.write_text(port.read_text().replace("80", "8080"))
    os.utime(port, (clock(), clock()))
    for _ in ("before history has it", "after"):
        edited = re.search(r"Changed (\S+) \S+ UTC History", words(ann.get(f"/web/pages/{PORT}")))
        assert edited[1] > changed[1]
        listed = ann.get(f"/web/history/{PORT}")
    assert re.search("on the disk .* bob .* Add", words(listed))
    diff = main(ann.get(unescape(re.search(r'"(/web/changes/[^"]+)', main(listed))[1])))
    assert '<ins class="added">The port is <mark>8080</mark> today.</ins>' in diff


def test_a_limited_token_sees_nothing_from_elsewhere(served, memory, port):
    write(memory.wiki.root, {"projects/payroll/pay.png": "x", "projects/shop/a.png": "x"})
    updates.edit(memory, PORT, append="![[pay.png]] ![[salary]] ![[a.png]]")
    change = history.history(memory, "salary")[0].id
    client, old = served.client(served.token(projects=["shop"])), "projects/payroll/notes/salary.md"
    page = main(client.get(f"/web/pages/{PORT}"))
    assert "Secret" not in page and page.count('class="missing"') == 2 and "<img" in page
    removal.archive(memory, ["salary"])
    for path in (f"changes/{change}", f"history/{old}", f"pages/{old}", f"pages/_archive/{old}"):
        assert client.get(f"/web/{path}").status_code == 404, path
    assert client.get("/web/files/projects/payroll/pay.png").status_code == 404
    for path in ("", "changes", "archive", "superseded", "review"):
        assert "alary" not in client.get(f"/web/{path}").text, path


def test_attachments_are_served_with_no_active_content(served, ann, wiki, tmp_path):
    names = ("a.svg", "b é.pdf", "c.html", "prod.env", ".obsidian/d.png", "_handoffs/e.png")
    write(wiki.root, dict.fromkeys(names, "<script>x()</script>"))
    (tmp_path / "outside.png").write_text("x")
    (wiki.root / "link.png").symlink_to(tmp_path / "outside.png")
    picture, paper = ann.get("/web/files/a.svg"), ann.get("/web/files/b é.pdf")
    assert picture.headers["content-security-policy"].startswith("sandbox; default-src 'none'")
    assert paper.headers["content-disposition"].startswith("attachment;")
    assert paper.headers["content-type"] == "application/octet-stream"
    for name in (*names[2:], "link.png", "%2e%2e/outside.png", "a.svg%00.png"):
        assert ann.get(f"/web/files/{name}").status_code == 404, name
    assert served.client().get("/web/files/a.svg").status_code == 401


def test_an_old_address_leads_to_its_page_or_to_a_search(ann, memory):
    root = memory.wiki.root
    write(root, {"index.md": "The first one of them", "b/index.md": "B", "c/gone.md": "C"})
    history.record_outside_edits(memory.wiki)
    page_moves.move(memory, ["index.md"], "start.md")
    assert ann.get("/web/pages/index.md").headers["location"] == "/web/pages/start.md"
    (root / "start.md").rename(root / "b/home.md")
    assert ann.get("/web/pages/index.md").headers["location"] == "/web/pages/b/home.md"
    lost = ann.get("/web/pages/gone.md")
    assert lost.status_code == 404 and 'type="search"' in lost.text


def test_search_keeps_its_project_and_offers_every_one(ann, wiki):
    write(wiki.root, {f"projects/p{n:02}/_project.md": "" for n in range(29)})
    wiki.refresh()
    found = ann.get("/web/search?q=a&project=p28").text
    assert '<input type="hidden" name="project" value="p28">' in found
    assert len(set(re.findall(r"project=(p\d+)", found))) == 29


def test_the_tree_has_the_open_page(ann, wiki):
    write(wiki.root, {f"many/{n:02}.md": "" for n in range(90)})
    wiki.refresh()
    for name in ("00", "55", "89"):
        assert f'{name}.md" aria-current="page"' in ann.get(f"/web/pages/many/{name}.md").text


def test_flagged_superseded_and_archived_pages_say_so(ann, memory, port):
    feedback.give(memory, PORT, "wrong")
    assert "flagged wrong" in words(ann.get(f"/web/pages/{PORT}"))
    assert "flagged wrong" in words(ann.get("/web/search?q=port"))
    additions.add(memory, "Listening", "It is 443.", supersedes=[PORT])
    removal.archive(memory, ["salary"])
    assert "Replaced by Listening" in words(ann.get(f"/web/pages/{PORT}"))
    assert "Port" in words(ann.get("/web/superseded"))
    assert "Salary" in words(ann.get("/web/archive"))


@pytest.fixture
def proposed(served, memory, port):
    """The address of a proposal."""
    write(memory.wiki.home, {"config.toml": 'approval = "review"'})
    agent = served.client(served.token("bot"))
    answer = agent.patch(f"/api/pages/{PORT}", json={"append": "<!-- Also 81 -->"})
    return f"/web/review/{answer.json()['proposal']}"


def form_on(browser, address, verdict="keep"):
    fields = re.findall(r'name="(key|seen)" value="(\w+)"', main(browser.get(address)))
    return dict(fields, verdict=verdict)


@pytest.mark.parametrize("verdict", ["keep", "discard"])
def test_an_admin_decides_a_proposal(served, memory, port, proposed, verdict):
    browser = signed_in(served, "root", "admin")
    assert proposed in main(browser.get("/web/review"))
    assert "<!-- Also 81 -->" in words(browser.get(proposed))
    form = form_on(browser, proposed, verdict)
    assert "Nothing is waiting" in words(browser.post(proposed, data=form, follow_redirects=True))
    assert ("Also 81" in port.read_text()) == (verdict == "keep")
    latest = history.history(memory)[0]
    assert (latest.actor, latest.kind) == ("root", "person")
    assert browser.post(proposed, data=form).status_code == 404


def test_a_decision_needs_an_admins_own_form(served, memory, proposed):
    admin, other = signed_in(served, "root", "admin"), signed_in(served, "eve", "admin")
    writer, form = signed_in(served, "ann"), form_on(admin, proposed)
    assert "<form" not in main(writer.get(proposed))
    refused = [
        writer.post(proposed, data=form),
        other.post(proposed, data=form),
        admin.post(proposed, data=form | {"key": "é"}),
        admin.post(proposed, data=form, headers={"Origin": "https://other.example"}),
        admin.post(proposed, data=form, headers={"Origin": "null"}),
    ]
    assert [answer.status_code for answer in refused] == [403] * 5
    admin.get(proposed, params=form)
    elsewhere = signed_in(served, "pay", projects=["payroll"])
    assert elsewhere.get(proposed).status_code == 404
    assert inbox.count(memory) == 1


def test_only_what_the_admin_read_is_overwritten(served, memory, port, proposed):
    browser = signed_in(served, "root", "admin")
    form = form_on(browser, proposed)
    updates.edit(memory, PORT, append="Later work.")
    refused = browser.post(proposed, data=form)
    assert refused.status_code == 409 and f'href="{proposed}"' in refused.text
    assert '<del class="removed">Later work.' in (shown := main(browser.get(proposed)))
    assert "Keep anyway" in shown
    assert browser.post(proposed, data=form_on(browser, proposed)).status_code == 303
    assert "Also 81" in port.read_text()


def test_a_kept_proposal_lands_on_its_moved_page_and_names_both(served, ann, memory, port):
    write(memory.wiki.home, {"config.toml": 'approval = "review"'})
    change = {"append": "Or 81.", "reason": "The proxy moved"}
    served.client(served.token("bot")).patch(f"/api/pages/{PORT}", json=change)
    [proposal] = inbox.list_proposals(memory.next_request())
    page_moves.move(memory, [PORT], "projects/shop/facts/port.md")
    admin = served.client(served.token("root", "admin"))
    admin.post(f"/api/inbox/{proposal.id}/keep").raise_for_status()
    assert not port.exists()
    assert "Or 81." in (memory.wiki.root / "projects/shop/facts/port.md").read_text()
    assert "The proxy moved written by bot kept by root" in words(ann.get("/web/changes"))
    assert "by bot, kept by root" in words(ann.get("/web/pages/projects/shop/facts/port.md"))


def test_a_proposal_and_its_discarding_show_their_diff(served, ann, memory, port):
    write(memory.wiki.home, {"config.toml": 'approval = "review"'})
    ann.patch(f"/api/pages/{PORT}", json={"append": "Or 81."})
    inbox.discard(memory, inbox.list_proposals(memory.next_request())[0].id)
    for change in history.history(memory)[:2]:
        diff = main(ann.get(f"/web/changes/{change.id}"))
        assert '<ins class="added">Or 81.</ins>' in diff and 'class="same">The port is' in diff


def test_the_project_chip_keeps_to_that_project(ann, wiki, port):
    write(wiki.root, {"ports.md": "A port of call."})
    wiki.refresh()
    assert "port of call" in words(ann.get("/web/search?q=port"))
    found = words(ann.get("/web/search?q=port&project=shop"))
    assert "is 80" in found and "port of call" not in found


def test_each_reader_gets_their_part_of_an_outside_commit(served, memory, port):
    salary = memory.wiki.root / "projects/payroll/notes/salary.md"
    for file in (port, salary):
        file.write_text(file.read_text() + "By hand.\n")
    change = history.history(memory)[0]
    client = served.client(served.token("bob", projects=["shop"]))
    for address in (f"/web/history/{PORT}", "/web/changes", f"/web/changes/{change.id}"):
        assert f"Change {PORT} outside Lorewell" in words(client.get(address))
        assert "salary" not in client.get(address).text.lower()
    assert [f["path"] for f in client.get(f"/api/history/{change.id}").json()["files"]] == [PORT]


def test_a_link_to_a_missing_heading_or_block_is_marked(ann, wiki):
    write(
        wiki.root, {"a.md": "## Why\n\nSo. ^so\n", "b.md": "[[a#Why]] [[a#^so]] [[a#How]] [[#^no]]"}
    )
    wiki.refresh()
    links = re.findall(r"<a [^>]*#[^>]*>", main(ann.get("/web/pages/b.md")))
    assert ["missing" in link for link in links] == [False, False, True, True]


def test_deleted_and_missing_pages_are_told_of(ann, memory, wiki, port):
    write(wiki.root, {f"many/{n:03}.md": f"Page {n}" for n in range(120)})
    change = history.history(memory)[0]
    first = ann.get(f"/web/changes/{change.id}")
    assert "Files 1 to 50 of 120" in words(first) and "?offset=50" in main(first)
    assert "many/119.md" in words(ann.get(f"/web/changes/{change.id}?offset=100"))
    port.unlink()
    listed = words(ann.get("/web/changes"))
    assert re.search(rf"Delete {PORT} outside Lorewell on the disk \S+ \S+ UTC", listed)
    assert "history has stopped" not in listed
    for file in (wiki.root / "many").iterdir():
        file.unlink()
    assert "history has stopped" in words(ann.get("/web/changes"))
