"""Reads Slack's export, as a page for each thread and one for the rest of a channel's day."""

import html
import itertools
import re
from collections import defaultdict
from collections.abc import Iterable
from functools import partial
from pathlib import PurePath

from lorewell.importers.notes import first_line
from lorewell.importers.readers.conversations import conversation
from lorewell.importers.records import Found, moment
from lorewell.importers.sources import Json, Source, WrongFormat
from lorewell.memory.text.plurals import counted

_MARKUP = re.compile(r"<([@#!]?)([^<>|]*+)(?:\|([^<>]*+))?>")
_NOTICES = ("channel_", "group_", "pinned_item", "tombstone", "message_changed", "message_deleted")


def read(source: Source) -> Found:
    def channel_of(file: str) -> str:
        return (source.root / file).parent.name

    if not (days := source.find(r"\d{4}-\d\d-\d\d\.json")):
        raise WrongFormat("it has no CHANNEL/DATE.json file")
    names: dict[str, str] = {}
    for name in source.find(r"(users|org_users|channels|groups|mpims)\.json"):
        names.update(source.left.each(name, source.items(name), lambda i: (i["id"], _name(i))))
    direct: dict[str, str] = {}
    for name in source.find(r"dms\.json"):
        direct.update(source.left.each(name, source.items(name), partial(_members, names)))
    for channel, files in itertools.groupby(sorted(days, key=channel_of), channel_of):
        yield from _channel(source, channel, direct.get(channel, f"#{channel}"), files, names)


def _members(names: dict[str, str], chat: Json) -> tuple[str, str]:
    return chat["id"], " and ".join(names.get(member, member) for member in chat["members"])


def _channel(
    source: Source, channel: str, title: str, files: Iterable[str], names: dict[str, str]
) -> Found:
    threads: dict[str, list[Json]] = defaultdict(list)
    notices = 0
    for file in files:
        loose: list[Json] = []
        for said in source.left.each(file, source.items(file), partial(_said, names)):
            if said is None:
                notices += 1
            else:
                (threads[said["thread"]] if said["thread"] else loose).append(said)
        if loose:
            day = PurePath(file).stem
            yield from _page(f"{channel}/{day}", f"{title} on {day}", loose)
    for ts, replies in threads.items():
        opening = source.memory.redact(min(replies, key=lambda said: said["time"])["text"])
        yield from _page(f"{channel}/{ts}", f"{title}: {first_line(opening, 70)}", replies)
    if notices:
        reason = "it is Slack's own notice of a join, an edit or the like"
        source.left.add(f"{counted(notices, 'message')} in {title}", reason)


def _page(key: str, title: str, messages: list[Json]) -> Found:
    messages.sort(key=lambda said: said["time"])
    first, last = (moment(messages[at]["time"]) for at in (0, -1))
    turns = (
        (f"{m['who']}, {moment(m['time'])[:16].replace('T', ' ')}", m["text"]) for m in messages
    )
    fields = {"created": first, "updated": last, "agent": "slack", "channel": key.split("/")[0]}
    return conversation(key, title, turns, fields)


def _said(names: dict[str, str], message: Json) -> Json | None:
    """A message in plain words, or None for a notice."""

    def plain(markup: re.Match[str]) -> str:
        sign, target, label = markup.groups("")
        if sign:
            return sign.replace("!", "@") + (names.get(target) or label.lstrip("@") or target)
        return f"{label} ({target})" if label and label != target else target

    if (message.get("subtype") or "").startswith(_NOTICES):
        return None
    attached = (
        a.get("text") or _block_text(a.get("blocks")) or a.get("fallback")
        for a in message.get("attachments") or ()
    )
    words = message.get("text") or _block_text(message.get("blocks"))
    files = (f"(file {file.get('name', '')})" for file in message.get("files") or ())
    text = "\n".join(filter(None, [words, *attached, *files]))
    who = names.get(message.get("user", "")) or _name(message.get("user_profile") or {})
    who = who or message.get("username") or message.get("user") or "Someone"
    who = re.sub(r"[\s*<>\[\]]+", " ", who)
    return {
        "time": float(message["ts"]),
        "thread": str(message.get("thread_ts") or ""),
        "who": who,
        "text": html.unescape(_MARKUP.sub(plain, text)),
    }


def _name(item: Json) -> str:
    return str(item.get("real_name") or item.get("name") or "")


def _block_text(block: object) -> str:
    """The words of a message that an app wrote only as blocks."""
    if isinstance(block, dict):
        block = [block.get(key) for key in ("text", "fields", "elements")]
    if isinstance(block, list):
        return "\n".join(filter(None, map(_block_text, block)))
    return block if isinstance(block, str) else ""
