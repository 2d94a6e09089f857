"""Gemini CLI's transcripts: JSON Lines, and the single JSON object of older versions."""

from functools import partial

from lorewell.importers.readers.memory_folders import gemini_home
from lorewell.importers.readers.transcripts.sessions import Session, read_each
from lorewell.importers.records import Found
from lorewell.importers.sources import Json, Source
from lorewell_indexer.wiki.paths import parent


def read(source: Source) -> Found:
    names = source.find(r"session-[^/]+\.jsonl?", ".jsonl", ".json")
    replaced = [name for name in names if source.has(f"{name}l")]
    current = [name for name in names if name not in replaced]
    yield from read_each(source, current, "gemini-cli", partial(_session, source))
    source.pass_over(replaced, "it was resumed, and the file beside it holds it all")


def _session(source: Source, name: str) -> Session:
    session, messages = Session(), dict[str, Json]()
    is_whole = name.lower().endswith(".json")
    for place, line in ((name, i) for i in source.items(name)) if is_whole else source.lines(name):
        with source.left.guard(place):
            if "projectHash" in line:
                session.id = str(line["sessionId"])
                session.is_subagent = (line.get("kind") or "main") != "main"
            elif "id" in line:
                messages[line["id"]] = line  # A later line with its id completes it.
            for number, message in enumerate(line.get("messages") or ()):
                messages.setdefault(message.get("id") or str(number), message)
    list(source.left.each(name, messages.values(), partial(_take, session)))
    if parent(name):
        home = gemini_home(source, source.file(name).parent.parent)
        session.folder, session.project = home.folder, home.project
    return session


def _take(session: Session, message: Json) -> None:
    if message.get("type") not in ("user", "gemini"):
        return
    time = message["timestamp"]
    session.fields["model"] = message.get("model") or session.fields.get("model")
    session.say(time, "prompt" if message["type"] == "user" else "answer", message["content"])
    for call in message.get("toolCalls") or ():
        results = [part.get("functionResponse", {}) for part in call.get("result") or ()]
        result = results[0].get("response") if results else ""
        session.use(time, call["name"], call.get("args"), result, call.get("status") == "error")
