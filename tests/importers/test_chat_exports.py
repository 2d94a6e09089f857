"""The forms that the exports of Claude, ChatGPT and Slack have taken."""

import json

import pytest

from lorewell_indexer.errors import Invalid
from support import write
from support.imports import bring, page, skipped, zipped

CHAT = {"uuid": "c1", "name": "Refunds", "chat_messages": [{"sender": "human", "text": "How?"}]}
PROJECT = {
    "uuid": "p1",
    "name": "Billing",
    "prompt_template": "Answer in euros.",
    "docs": [{"uuid": "d1", "filename": "rates.md", "content": "VAT is 21%."}, None],
}
MEMORY = {
    "account_uuid": "a1",
    "conversations_memory": "Works on a shop.",
    "project_memories": {"p1": "Refunds take five days."},
    "memory_files": [{"path": "/areas/tools.md", "content": "---\nname: Tools\n---\nUses pnpm."}],
}
CLAUDE_PAGES = {
    "global/sessions/refunds.md": "How?",
    "projects/billing/references/instructions-for-billing.md": "Answer in euros.",
    "projects/billing/references/rates.md": "VAT is 21%.",
    "global/facts/claudes-memory-of-the-user.md": "Works on a shop.",
    "global/facts/tools.md": "Uses pnpm.",
    "projects/billing/facts/claudes-memory-of-billing.md": "Refunds take five days.",
}
PARTS = {
    "conversations-000.zip": zipped({"conversations.json": [CHAT]}),
    "memories-000.zip": zipped({"memories/a1.json": MEMORY}),
    "projects-000.zip": zipped({"projects/p1.json": PROJECT}),
    "light_metadata-000.zip": zipped({"users.json": []}),
}


def assert_whole_claude_export(memory, report):
    assert sorted(report.added) == sorted(CLAUDE_PAGES)
    assert all(text in page(memory, path).body for path, text in CLAUDE_PAGES.items())
    assert skipped(report)["Billing, entry 2"] == "it has another shape"


def chatgpt(*messages):
    nodes = {str(n): {"parent": str(n - 1), "message": m} for n, m in enumerate(messages)}
    return [{"id": "c1", "title": "Trains", "mapping": nodes}]


def said(role, text, **more):
    return {"author": {"role": role}, "content": {"parts": [text]}, **more}


def test_a_claude_export_with_a_file_for_each_project_and_memories(memory, home):
    files = {"conversations.json": [CHAT], "projects/p1.json": PROJECT, "memories.json": [MEMORY]}
    write(home, {"export.zip": zipped(files)})
    assert_whole_claude_export(memory, bring(memory, "claude-ai", home / "export.zip"))


@pytest.mark.parametrize("given", ["folder", "zips"])
def test_a_claude_export_in_several_zips(memory, home, given):
    write(home / "export", PARTS)
    paths = home / "export" if given == "folder" else [home / "export" / name for name in PARTS]
    report = bring(memory, "claude-ai", paths)
    assert_whole_claude_export(memory, report)
    assert skipped(report)["light_metadata-000.zip/users.json"] == "it is about the account"


def test_one_part_of_a_claude_export_or_its_manifest(memory, home):
    write(home, PARTS | {"manifest-1.json": '{"files": []}'})
    assert len(bring(memory, "claude-ai", home / "projects-000.zip").added) == 2
    bring(memory, "claude-ai", home / "memories-000.zip")
    assert page(memory, "Claude's memory of project p1").body == "Refunds take five days.\n"
    with pytest.raises(Invalid, match="Download the zips"):
        bring(memory, "claude-ai", home / "manifest-1.json")


def test_claude_artifacts_and_design_chats(memory, home):
    made = {"command": "create", "title": "Plan", "content": "```\nship\n```"}
    answer = {"sender": "assistant", "files": [{"file_name": "a.png"}]}
    answer["content"] = [{"type": "tool_use", "name": "artifacts", "input": made}]
    blocks = [{"type": "thinking", "text": "Hm."}, {"type": "text", "text": "Made it blue."}]
    turns = [{"role": "user", "content": {"content": "Blue, please."}}]
    turns += [{"role": "assistant", "content": {"contentBlocks": blocks}}]
    files = {"conversations.json": [CHAT | {"chat_messages": [None, answer]}]}
    files["design_chats/d.json"] = {"uuid": "d", "title": "Logo", "messages": turns}
    write(home, {"a.zip": zipped(files)})
    assert list(skipped(bring(memory, "claude-ai", home / "a.zip"))) == ["Refunds, entry 1"]
    assert "> ````\n> ```\n> ship\n> ```\n> ````\n>\n> (file a.png)" in page(memory, "Refunds").body
    expected = "**User:**\n\n> Blue, please.\n\n**Claude:**\n\n> Made it blue.\n"
    assert page(memory, "Logo").body == expected


def test_chatgpt_citation_markers_are_removed_and_names_stay(memory, home):
    text = (
        '\ue203Take the \ue200entity\ue202["train","Night Owl","sleeper"]\ue201\ue204'
        " \ue200cite\ue202turn0search1\ue202turn0news2\ue201. It is late【4:0†source】."
        "\ue200filecite\ue202turn1file0\ue201"
        " See \ue200url\ue202times\ue202https://example.com/t\ue201 【注意】."
    )
    write(home, {"a.json": json.dumps(chatgpt(said("assistant", text)))})
    bring(memory, "chatgpt", home / "a.json")
    expected = "> Take the Night Owl. It is late. See [times](https://example.com/t) 【注意】.\n"
    assert page(memory, "Trains").body == f"**ChatGPT:**\n\n{expected}"


def test_chatgpt_from_a_zip_in_a_zip_with_uploads_and_instructions(memory, home):
    context = {"author": {"role": "user"}, "content": {"user_instructions": "Be brief."}}
    asked = said("user", "Read it.", metadata={"attachments": [{"name": "times.pdf"}]})
    inner = zipped({"conversations-000.json": chatgpt(context, asked), "file_1.dat": "x"})
    write(home, {"a.zip": zipped({"Activity/Conversations_1.zip": inner})})
    report = bring(memory, "chatgpt", home / "a.zip")
    assert skipped(report) == {"Activity/Conversations_1.zip/file_1.dat": "it is an attachment"}
    assert "(file times.pdf)" in page(memory, "Trains").body
    assert page(memory, "Custom instructions for ChatGPT").body == "Be brief.\n"


def test_slack_direct_messages_blocks_and_notices(memory, home):
    blocks = [{"type": "section", "text": {"type": "mrkdwn", "text": "Disk is full"}}]
    day = [{"ts": "1789200000.1", "user": "U1", "text": "", "blocks": blocks}]
    day += [{"ts": "1789200001.1", "subtype": "message_changed", "text": "Disk is ful"}]
    files = {"D1/2026-09-12.json": day, "dms.json": [{"id": "D1", "members": ["U1", "U2"]}]}
    files["org_users.json"] = [{"id": "U1", "name": "one"}, {"id": "U2", "name": "two"}]
    write(home, {"a.zip": zipped(files)})
    assert list(skipped(bring(memory, "slack", home / "a.zip"))) == ["1 message in one and two"]
    assert page(memory, "one and two on 2026-09-12").body.endswith("**\n\n> Disk is full\n")
