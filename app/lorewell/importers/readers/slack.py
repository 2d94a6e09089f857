"""Slack's export: a page for each thread, and one for the rest of a channel's day."""

import html
import itertools
import re
from collections import defaultdict
from pathlib import PurePath

from lorewell.importers.notes import first_line
from lorewell.importers.readers.conversations import conversation
from lorewell.importers.records import Found, moment
from lorewell.importers.sources import Json, Source, WrongFormat
from lorewell_indexer.wiki.paths import parent

_MARKUP = re.compile(r"<([@#!]?)([^<>|]*+)(?:\|([^<>]*+))?>")
_NOTICES = ("channel_", "group_", "pinned_item", "tombstone")


def read(source: Source) -> Found:
    if not (days := source.find(r"\d{4}-\d\d-\d\d\.json")):
        raise WrongFormat("it has no CHANNEL/DATE.json file")
    listings = source.find(r"(users|channels|groups)\.json")
    names = {item["id"]: _name(item) for name in listings for item in source.items(name)}
    for folder, files in itertools.groupby(days, parent):
        channel = (source.root / folder).name
        threads: dict[str, list[Json]] = defaultdict(list)
        for file in files:
            loose: list[Json] = []
            for message in source.items(file):
                if message.get("subtype", "").startswith(_NOTICES):
                    continue
                said = _said(message, names)
                (threads[ts] if (ts := message.get("thread_ts")) else loose).append(said)
            if loose:
                day = PurePath(file).stem
                yield from _page(f"{channel}/{day}", f"#{channel} on {day}", loose)
        for ts, replies in threads.items():
            opening = source.memory.redact(min(replies, key=lambda said: said["time"])["text"])
            yield from _page(f"{channel}/{ts}", f"#{channel}: {first_line(opening, 70)}", replies)


def _page(key: str, title: str, messages: list[Json]) -> Found:
    messages.sort(key=lambda said: said["time"])
    first, last = (moment(messages[at]["time"]) for at in (0, -1))
    turns = (
        (f"{m['who']}, {moment(m['time'])[:16].replace('T', ' ')}", m["text"]) for m in messages
    )
    fields = {"created": first, "updated": last, "agent": "slack", "channel": key.split("/")[0]}
    return conversation(key, title, turns, fields)


def _said(message: Json, names: dict[str, str]) -> Json:
    def plain(markup: re.Match[str]) -> str:
        sign, target, label = markup.groups("")
        if sign:
            return sign.replace("!", "@") + (names.get(target) or label.lstrip("@") or target)
        return f"{label} ({target})" if label and label != target else target

    attached = (a.get("text") or a.get("fallback") for a in message.get("attachments") or ())
    files = (f"(file {file.get('name', '')})" for file in message.get("files") or ())
    text = "\n".join(filter(None, [message.get("text"), *attached, *files]))
    who = names.get(message.get("user", "")) or _name(message.get("user_profile") or {})
    who = who or message.get("username") or message.get("user") or "Someone"
    who = re.sub(r"[\s*<>\[\]]+", " ", who)
    return {
        "time": float(message["ts"]),
        "who": who,
        "text": html.unescape(_MARKUP.sub(plain, text)),
    }


def _name(item: Json) -> str:
    return str(item.get("real_name") or item.get("name") or "")
