"""Reads ChatGPT's data export."""

import contextlib
import json
import re
from functools import partial

from lorewell.importers.readers.conversations import conversation, fenced
from lorewell.importers.records import Found, Record, Skip, moment
from lorewell.importers.sources import Json, Source, WrongFormat

# What the app draws as a citation or a card: a kind and its values, set off by private characters.
_WIDGET = re.compile("( ?)\ue200([^\ue200\ue201]*+)\ue201")
_OLDER_CITATION = re.compile(
    r" ?(【[\d:]++†[^】\n]{0,200}+】|:contentReference\[oaicite:\d+]\{index=\d+})"
)
_SIGNS = ("†", "[oaicite:", *map(chr, range(0xE200, 0xE207)))
_STRAY_MARK = re.compile("[\ue200-\ue206]")
# What it was told of the user, which a conversation holds in hidden messages.
_CONTEXT = {
    "user_profile": "What ChatGPT was told about the user",
    "user_instructions": "Custom instructions for ChatGPT",
    "model_set_context": "ChatGPT's memory",
}


def read(source: Source) -> Found:
    if not (names := source.find(r"conversations(-\d+)?\.json", ".json")):
        raise WrongFormat("it has no conversations.json")
    latest: dict[str, tuple[str, str]] = {}  # the date and text of each kind of context
    for name in names:
        yield from source.left.each_of(name, source.items(name), partial(_chat, source, latest))
    for key, (date, text) in latest.items():
        fields = {"type": "reference", "agent": "chatgpt", "created": date}
        yield Record(key, _CONTEXT[key], text, fields)


def _chat(source: Source, latest: dict[str, tuple[str, str]], chat: Json) -> Found:
    def turn(message: Json) -> tuple[str, str]:
        for kind, text in (message.get("content") or {}).items():
            if kind in _CONTEXT and isinstance(text, str) and text.strip():
                latest[kind] = max(latest.get(kind, ("", "")), (created, text))
        return _turn(message)

    nodes = chat["mapping"]
    title = str(chat.get("title") or "")
    key = chat.get("conversation_id") or chat["id"]
    created = moment(chat.get("create_time"))
    if chat.get("is_do_not_remember"):
        yield Skip(title, "it is marked as not to be remembered")
        return
    messages = [node.get("message") for node in _kept_branch(nodes, chat.get("current_node"))]
    fields = {
        "created": created,
        "updated": moment(chat.get("update_time")),
        "agent": "chatgpt",
        "model": chat.get("default_model_slug"),
    }
    turns = source.left.each(title or key, filter(None, messages), turn)
    yield from conversation(key, title, turns, fields)


def _kept_branch(nodes: Json, last: str | None) -> list[Json]:
    """The messages that lead to `last`. Editing a prompt or asking again forks the tree."""
    last = last if last in nodes else next(reversed(nodes), None)
    branch: dict[str, Json] = {}
    while last in nodes and last not in branch:
        branch[last] = nodes[last]
        last = nodes[last].get("parent")
    return list(branch.values())[::-1]


def _turn(message: Json) -> tuple[str, str]:
    role = message["author"]["role"]
    content = message.get("content") or {}
    kind = content.get("content_type")
    metadata = message.get("metadata") or {}
    is_shown = role in ("user", "assistant") or kind == "execution_output"
    if not is_shown or metadata.get("is_visually_hidden_from_conversation"):
        return "", ""
    if kind in ("code", "execution_output"):
        text = fenced(content.get("text") or "", content.get("language") or "")
    else:
        parts = [
            p if isinstance(p, str) else _other_part(p or {}) for p in content.get("parts") or ()
        ]
        parts += [f"(file {file.get('name', '')})" for file in metadata.get("attachments") or ()]
        text = _without_markers("\n\n".join(parts))
    return {"user": "User", "assistant": "ChatGPT"}.get(role, "Output"), text


def _other_part(part: Json) -> str:
    return part.get("text") or ("(image)" if "image" in part.get("content_type", "") else "")


def _without_markers(text: str) -> str:
    if not any(sign in text for sign in _SIGNS):  # Far quicker, and true of most messages.
        return text
    return _STRAY_MARK.sub("", _OLDER_CITATION.sub("", _WIDGET.sub(_widget_words, text)))


def _widget_words(widget: re.Match[str]) -> str:
    """Return the text to put in a widget's place: a name or a link, and nothing for a citation."""
    kind, label, target = f"{widget[2]}\ue202\ue202".split("\ue202")[:3]
    if kind.endswith(("entity", "product")):
        with contextlib.suppress(ValueError, LookupError, TypeError):
            label = str(json.loads(label)[1])
    elif kind not in ("url", "link_title", "video"):
        return ""
    return widget[1] + (f"[{label}]({target})" if target.startswith("http") else label)
