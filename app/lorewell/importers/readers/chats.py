"""The data exports of ChatGPT and Claude."""

from collections.abc import Iterator

from lorewell.importers.readers.conversations import conversation
from lorewell.importers.records import Found, Home, Record, Skip, moment
from lorewell.importers.sources import Json, Source, WrongFormat


def read_chatgpt(source: Source) -> Found:
    for chat in _chats(source):
        nodes, title = chat["mapping"], chat.get("title") or ""
        if chat.get("is_do_not_remember"):
            yield Skip(title, "it is marked as not to be remembered")
            continue
        messages = [node.get("message") for node in _kept_branch(nodes, chat.get("current_node"))]
        fields = {
            "created": moment(chat.get("create_time")),
            "updated": moment(chat.get("update_time")),
            "agent": "chatgpt",
            "model": chat.get("default_model_slug"),
        }
        key = chat.get("conversation_id") or chat["id"]
        yield from conversation(key, title, map(_chatgpt_turn, filter(None, messages)), fields)


def read_claude(source: Source) -> Found:
    for chat in _chats(source):
        turns = map(_claude_turn, chat["chat_messages"])
        fields = {
            "description": chat.get("summary"),
            "created": chat.get("created_at"),
            "updated": chat.get("updated_at"),
            "agent": "claude-ai",
        }
        yield from conversation(chat["uuid"], chat.get("name") or "", turns, fields)
    for name in source.find(r"projects\.json"):
        for project in source.items(name):
            yield from _project_documents(project)


def _chats(source: Source) -> Iterator[Json]:
    if not (names := source.find(r"conversations(-\d+)?\.json", ".json")):
        raise WrongFormat("it has no conversations.json")
    for name in names:
        yield from source.items(name)


def _kept_branch(nodes: Json, last: str | None) -> list[Json]:
    """The messages that lead to `last`. Editing a prompt or asking again forks the tree."""
    last = last if last in nodes else next(reversed(nodes), None)
    branch: dict[str, Json] = {}
    while last in nodes and last not in branch:
        branch[last] = nodes[last]
        last = nodes[last].get("parent")
    return list(branch.values())[::-1]


def _chatgpt_turn(message: Json) -> tuple[str, str]:
    role, content = message["author"]["role"], message.get("content") or {}
    kind, metadata = content.get("content_type"), message.get("metadata") or {}
    is_shown = role in ("user", "assistant") or kind == "execution_output"
    if not is_shown or metadata.get("is_visually_hidden_from_conversation"):
        return "", ""
    if kind in ("code", "execution_output"):
        text = f"```{content.get('language') or ''}\n{content.get('text', '')}\n```"
    else:
        parts = content.get("parts") or ()
        text = "\n\n".join(p if isinstance(p, str) else _other_part(p or {}) for p in parts)
    return {"user": "User", "assistant": "ChatGPT"}.get(role, "Output"), text


def _other_part(part: Json) -> str:
    return part.get("text") or ("(image)" if "image" in part.get("content_type", "") else "")


def _claude_turn(message: Json) -> tuple[str, str]:
    blocks = message.get("content") or ()
    parts = [b["text"] for b in blocks if b.get("type") == "text"] or [message.get("text") or ""]
    for attached in message.get("attachments") or ():
        content = (attached.get("extracted_content") or "").strip()
        parts.append(f"Attached {attached.get('file_name', 'a file')}:\n\n```\n{content}\n```")
    return "User" if message["sender"] == "human" else "Claude", "\n\n".join(parts)


def _project_documents(project: Json) -> Found:
    if project.get("is_starter_project"):
        return
    home, fields = Home(project["name"]), {"type": "reference", "agent": "claude-ai"}
    if prompt := project.get("prompt_template"):
        title, made = f"Instructions for {project['name']}", {"created": project.get("created_at")}
        yield Record(project["uuid"], title, prompt, fields | made, home)
    for file in project.get("docs") or ():
        title, made = file["filename"].removesuffix(".md"), {"created": file.get("created_at")}
        yield Record(file["uuid"], title, file["content"], fields | made, home)
