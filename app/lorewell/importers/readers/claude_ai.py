"""Reads Claude's data export: conversations, projects and memory, in one zip or in several."""

from functools import partial

from lorewell.importers.notes import parse_note
from lorewell.importers.readers.conversations import conversation, fenced
from lorewell.importers.records import GLOBAL, Found, Home, Record, Skip
from lorewell.importers.sources import Json, Source, WrongFormat
from lorewell_indexer.errors import Invalid

_KINDS = "(projects|memories|conversations|design_chats)"
_FILES = rf"{_KINDS}(-\d+)?\.jsonl?|{_KINDS}(-\d+)?/[^/]+\.json"
_MEMORY_KEYS = {"conversations_memory", "project_memories", "memory_files"}
_FIELDS = {"type": "reference", "agent": "claude-ai"}


def read(source: Source) -> Found:
    """Read the export.

    Entries are told apart by their keys, since the files have been renamed and split over time.
    """

    def entry(name: str, item: Json) -> Found:
        if item.keys() & {"chat_messages", "messages"}:
            return _chat(source, item)
        if item.keys() & {"docs", "prompt_template"}:
            projects[item["uuid"]] = item["name"] or ""
            return _project(source, item)
        if item.keys() & _MEMORY_KEYS:
            memories.append((name, item))
            return iter(())
        raise Invalid("it is not a conversation, a project or a memory")

    names = [n for n in source.find(_FILES, ".json", ".jsonl") if not _is_manifest(source, n)]
    if not names:
        hint = ". Download the zips that the manifest links to, and name those"
        has_manifest = any(_is_manifest(source, name) for name in source.names())
        raise WrongFormat(
            f"it has no conversations, projects or memories{hint if has_manifest else ''}"
        )
    projects: dict[str, str] = {}
    memories: list[tuple[str, Json]] = []
    for name in names:
        yield from source.left.each_of(name, source.items(name), partial(entry, name))
    for name, memory in memories:  # Last, as only the projects' files give their names.
        with source.left.guard(name):
            yield from _memory(source, name, memory, projects)


def _is_manifest(source: Source, name: str) -> bool:
    return source.file(name).name.startswith("manifest")


def _chat(source: Source, chat: Json) -> Found:
    key = chat["uuid"]
    title = str(chat.get("name") or chat.get("title") or "")
    messages = chat.get("chat_messages") or chat.get("messages") or ()
    fields = {
        "description": chat.get("summary"),
        "created": chat.get("created_at"),
        "updated": chat.get("updated_at"),
        "agent": "claude-ai",
    }
    yield from conversation(key, title, source.left.each(title or key, messages, _turn), fields)


def _turn(message: Json) -> tuple[str, str]:
    is_user = (message.get("role") or message["sender"]) in ("human", "user")
    return "User" if is_user else "Claude", _said(message)


def _said(message: Json) -> str:
    content = message.get("content") or message.get("contentBlocks") or []
    if isinstance(content, dict):  # Claude Design wraps each message once more.
        return _said(content)
    blocks = [{"type": "text", "text": content}] if isinstance(content, str) else content
    parts = list(filter(None, map(_block, blocks))) or [message.get("text") or ""]
    attachments = message.get("attachments") or ()
    for attached in attachments:
        text = (attached.get("extracted_content") or attached.get("content") or "").strip()
        name = attached.get("file_name") or attached.get("name") or "a file"
        parts.append(f"Attached {name}:\n\n{fenced(text)}")
    shown = {attached.get("file_name") for attached in attachments}
    files = (file.get("file_name") for file in message.get("files") or ())
    return "\n\n".join(
        [*parts, *(f"(file {name})" for name in files if name and name not in shown)]
    )


def _block(block: Json) -> str:
    match block.get("type"):
        case "text":
            return str(block["text"] or "")
        case "user_interjection":
            return f"The user broke in: {_said(block['message'])}"
        case "tool_use" if block.get("name") in ("artifacts", "create_file", "str_replace"):
            given = block.get("input") or {}
            name = given.get("title") or given.get("path") or given.get("id") or "an artifact"
            if whole := given.get("content") or given.get("file_text"):
                return f"Wrote {name}:\n\n{fenced(whole)}"
            if edit := given.get("new_str"):
                return f"Changed a part of {name} to:\n\n{fenced(edit)}"
    return ""


def _project(source: Source, project: Json) -> Found:
    def document(file: Json) -> Record | Skip:
        title = file["filename"].removesuffix(".md")
        made = {"created": file.get("created_at")}
        if not (file["content"] or "").strip():
            return Skip(f"{name}, {title}", "the export holds none of its text")
        return Record(
            file.get("uuid") or f"{key}/{title}", title, file["content"], _FIELDS | made, Home(name)
        )

    key = project["uuid"]
    name = project["name"] or ""
    prompt = project.get("prompt_template")
    about = project.get("description")
    if project.get("is_starter_project"):
        yield Skip(name, "it is Claude's own sample project")
        return
    fields = _FIELDS | {"created": project.get("created_at")}
    if prompt:
        yield Record(
            key, f"Instructions for {name}", prompt, fields | {"description": about}, Home(name)
        )
    elif about:
        yield Record(key, f"About {name}", about, fields, Home(name))
    elif not project.get("docs"):
        yield Skip(name or key, "the project has no instructions or documents")
    yield from source.left.each(name or key, project.get("docs") or (), document)


def _memory(source: Source, name: str, memory: Json, projects: dict[str, str]) -> Found:
    def of_project(entry: tuple[str, str]) -> Record:
        project, text = entry
        title = f"Claude's memory of {projects.get(project) or f'project {project[:8]}'}"
        return Record(f"{account}/{project}", title, text, fields, Home(projects.get(project, "")))

    def of_file(file: Json) -> Record:
        path = file["path"]
        note = parse_note(path, file["content"])
        home = next((Home(projects[part]) for part in path.split("/") if part in projects), GLOBAL)
        header = fields | {"updated": file.get("updated_at")} | note.header
        return Record(
            f"{account}:{path}", note.header.get("name") or note.title, note.body, header, home
        )

    account = f"memory/{memory.get('account_uuid') or ''}"
    fields: Json = {"type": "fact", "agent": "claude-ai"}
    if text := memory.get("conversations_memory"):
        yield Record(account, "Claude's memory of the user", text, fields)
    yield from source.left.each(name, memory.get("memory_files") or (), of_file)
    yield from source.left.each(name, (memory.get("project_memories") or {}).items(), of_project)
    source.left.add_other_lists(name, memory, *_MEMORY_KEYS)
