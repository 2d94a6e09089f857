"""Reads aide's JSON and Markdown exports, and the `.aide/shared` folder."""

import re
from collections import defaultdict

from lorewell.importers.notes import Note, first_line, read_note
from lorewell.importers.records import GLOBAL, Found, Home, Record, Skip, moment
from lorewell.importers.sources import Json, Source, WrongFormat
from lorewell_indexer.wiki.paths import stem

_ENTRY = re.compile(r"^## (\d{4}-\d\d-\d\d \d\d:\d\d:\d\d)[ \t]*\n", re.MULTILINE)
_SHARED_ENTRY = re.compile(r"^### .*\n++<!-- *aide:(id=.*)-->", re.MULTILINE)
_BASES = {"source:user": "human", "source:discovered": "observed", "verified:true": "observed"}


def read(source: Source) -> Found:
    """Read aide's stores. One memory can be in all three, so its richest form is taken."""
    memories: list[Json] = []
    for name in source.find(r"(?!manifest\.)[^/]+\.json"):
        memories += source.left.each(name, source.items(name), _checked)
    listed = []
    deleted = {}
    topics = defaultdict(list)
    for name in source.find(r"[^/]+\.md"):
        with source.left.guard(name):
            note = read_note(source, name)
            if "deleted_at" in note.header:
                deleted[note.take("id")] = moment(note.take("deleted_at"))
                yield Skip(name, "it marks something as deleted")
            elif "topic" in note.header:
                topics[note.take("topic")].append(note)
            elif _SHARED_ENTRY.search(note.body):
                memories += _shared(note)
            elif "category" in note.header:
                dates = {"createdAt": note.take("created_at"), "updatedAt": note.take("updated_at")}
                memories.append(_checked(note.header | dates | {"content": note.body}))
            elif entries := _listed(note):
                listed += entries
            else:
                source.left.add(name, "it holds no memory or decision")
    if not (memories or listed or topics or deleted):
        raise WrongFormat("it has no memories or decisions")
    seen: set[object] = set()
    for memory in memories + listed:
        with source.left.guard(title := first_line(memory["content"])):
            # The Markdown export has no ids and is in local time, so only the text is shared.
            marks = {memory["content"].strip(), memory.get("id")} - {None}
            if seen.isdisjoint(marks if "id" not in memory else {memory["id"]}):
                is_gone = memory.get("id") in deleted or "forget" in (memory.get("tags") or ())
                yield Skip(title, "aide forgot it") if is_gone else _record(memory)
            seen |= marks
    for topic, versions in topics.items():
        yield from _decisions(topic, versions, deleted.get(topic, ""))


def _checked(memory: Json) -> Json:
    return memory | {"content": memory["content"].strip(), "category": memory["category"]}


def _shared(note: Note) -> list[Json]:
    """The memories in an older shared file, which holds a whole category."""
    pieces = _SHARED_ENTRY.split(note.body)
    category = note.take("category") or "learning"
    memories = []
    for comment, text in zip(pieces[1::2], pieces[2::2], strict=True):
        marks = dict(word.split("=", 1) for word in comment.split() if "=" in word)
        memory = {"id": marks["id"], "category": category, "tags": marks.get("tags")}
        memory |= {"createdAt": marks.get("date"), "updatedAt": marks.get("updated")}
        memories.append(memory | {"content": text.strip().removesuffix("---").strip()})
    return memories


def _listed(note: Note) -> list[Json]:
    pieces = _ENTRY.split(note.body)
    memories = []
    for when, text in zip(pieces[1::2], pieces[2::2], strict=True):
        text = text.strip().removesuffix("---").strip()
        content, mark, tags = text.rpartition("\n\nTags: ")
        memory: Json = {"category": stem(note.path).lower(), "createdAt": when}
        tagged = {"content": content, "tags": tags.split(", ")}
        memories.append(memory | (tagged if mark else {"content": text}))
    return memories


def _record(memory: Json) -> Record:
    tags = memory.pop("tags", None) or []
    body = memory.pop("content").strip()
    tags = [tag.strip() for tag in tags.split(",")] if isinstance(tags, str) else tags
    marks = dict(tag.split(":", 1) for tag in tags if ":" in tag)
    priority = float(memory.pop("priority", 0) or 0)
    created = moment(memory.pop("createdAt", ""))
    fields = {
        "type": memory.pop("category"),
        "tags": [tag for tag in tags if not re.match("(project|scope|session|source):", tag)],
        "basis": next((basis for tag, basis in _BASES.items() if tag in tags), ""),
        "priority": min(10, max(1, round(priority * 10))) if priority > 0 else "",
        "session": marks.get("session"),
        "source": marks.get("source"),
        "created": created,
        "updated": moment(memory.pop("updatedAt", "")),
        "last_accessed": moment(memory.pop("lastAccessed", "")),
        "access_count": memory.pop("accessCount", 0) or "",
    }
    home = Home(marks["project"]) if "project" in marks else None
    home = GLOBAL if marks.get("scope") == "global" else home
    key = memory.get("id") or f"{created} {first_line(body, 40)}"
    return Record(key, first_line(body), body, fields | memory, home)


def _decisions(topic: str, versions: list[Note], deleted_at: str) -> Found:
    """A record for each version of a decision, superseding the one before."""
    earlier = ""
    for note in sorted(versions, key=lambda note: moment(note.header.get("created_at"))):
        created = moment(note.take("created_at") or note.take("date"))
        if deleted_at and created <= deleted_at:
            yield Skip(note.path, "aide forgot it")
            continue
        key = f"{topic}/{stem(note.path)}"
        title = note.take("decision") or topic
        fields = {"type": "decision", "topic": topic, "created": created, **note.header}
        fields["supersedes"] = [f"[[{earlier}]]"] if earlier else []
        body = note.body.removeprefix(f"# {topic}\n").strip()
        yield Record(key, title, body, fields, None, "", note.path, (key,))
        earlier = key
