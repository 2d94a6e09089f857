"""Reads Lorewell's own exports back: new files byte for byte, and edited pages as updates."""

import base64
import contextlib
import difflib
import json
import os
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from lorewell.importers.omissions import Damaged
from lorewell.importers.records import Report, Skip
from lorewell.importers.saving import Pending
from lorewell.importers.sources import Source
from lorewell.memory.core.memory import Memory
from lorewell.memory.core.scopes import ARCHIVE, is_scope_file
from lorewell.memory.pages.exports import MANIFEST, TRAILER, VERSION
from lorewell.memory.text.redaction import MARK
from lorewell_indexer.errors import Conflict, Invalid
from lorewell_indexer.index.index import Progress
from lorewell_indexer.storage.draft import MAX_MOVED_BYTES
from lorewell_indexer.wiki.page import parse_page, revision_of
from lorewell_indexer.wiki.paths import checked, is_page


@dataclass(frozen=True)
class _File:
    path: str
    data: bytes
    revision: str  # when it was exported; nothing for a file added to the export since


def restore(
    memory: Memory, path: Path, dry_run: bool = False, progress: Progress | None = None
) -> Report:
    """Bring an export's files into the wiki. `Report.diffs` previews the updates."""
    report = Report()
    deleted = _deleted_paths(memory)
    with (
        contextlib.closing(Source([path], memory, progress)) as source,
        contextlib.closing(Pending(memory, progress)) as pending,
    ):
        for file in _checked(source):
            stored = pending.draft.read(file.path) if memory.can_see(file.path) else None
            data, redactions = _redacted(memory, file)
            if stored in (file.data, data):
                report.unchanged += 1
            elif reason := _reason_to_skip(memory, file, stored, deleted):
                report.skipped.append(Skip(file.path, reason))
            else:
                pending.put(file.path, data)
                report.redactions += redactions
                (report.added if stored is None else report.updated).append(file.path)
                if stored is not None and not _is_blank_scope(file.path, stored):
                    report.diffs[file.path] = _diff(file.path, stored, data)
        source.account_for_unread({".+": "it lies outside the export"})
        report.skipped += source.left
        if not dry_run:
            pending.save(report, "lorewell")
    return report


def _reason_to_skip(memory: Memory, file: _File, stored: bytes | None, deleted: set[str]) -> str:
    if not memory.can_see(file.path):
        return "it belongs to another persona"
    if stored is None:
        own_id = parse_page(file.path, file.data).fields.text("id") if is_page(file.path) else ""
        moved = memory.lookup.having(["id"], own_id) if own_id else []
        moved += [entry.path for entry in memory.lookup.entries([f"{ARCHIVE}/{file.path}"])]
        if moved:
            return f"it is now {moved[0]}"
        last = memory.wiki.history.log(file.path, 1) if file.path in deleted else []
        return "it has been deleted since" if last and not last[0].note.undoes else ""
    if revision_of(stored) == file.revision or _is_blank_scope(file.path, stored):
        return ""
    if revision_of(file.data) == file.revision:
        return "the wiki has another version of it"
    raise Conflict(
        f"{file.path} was edited in the export, but the wiki's page has changed too. "
        "Nothing was imported. Export it again and repeat the edit."
    )


def _is_blank_scope(path: str, stored: bytes) -> bool:
    """Whether a scope file is still as a new wiki has it."""
    page = parse_page(path, stored) if is_scope_file(path) else None
    return page is not None and not page.body.strip() and page.fields.keys() <= {"title", "format"}


def _redacted(memory: Memory, file: _File) -> tuple[bytes, int]:
    """The file without its secrets. One that has none keeps every byte."""
    page = parse_page(file.path, file.data) if is_page(file.path) else None
    if page is None:
        return file.data, 0
    if page.problem and revision_of(file.data) != file.revision:
        raise Invalid(f"{file.path} cannot be imported: {page.problem}. Nothing was imported.")
    memory = memory.writing_to(memory.scopes.place(file.path).scope)
    text = memory.redactor(page.text, replaces=page.text)  # Its private sections are the owner's.
    count = text.count(MARK) - page.text.count(MARK)
    return (text.encode(), count) if count > 0 else (file.data, 0)


def _deleted_paths(memory: Memory) -> set[str]:
    git = memory.wiki.git
    flags = ("-z", "--format=", "--name-only", "--no-renames", "--diff-filter=D")
    listing = git.run("log", *flags, ok=(0, 128)) if git.exists() else b""
    return {os.fsdecode(path) for path in listing.split(b"\0")}


def _diff(path: str, *sides: bytes) -> str:
    old, new = (side.decode(errors="replace").splitlines() for side in sides)
    return "\n".join(difflib.unified_diff(old, new, path, path, lineterm=""))


def _checked(source: Source) -> Iterator[_File]:
    try:
        for file in _files(source):
            if len(file.data) > MAX_MOVED_BYTES:
                raise Invalid(
                    f"{file.path} is over {MAX_MOVED_BYTES // 10**6} MB. Copy it by hand."
                )
            yield _File(checked(file.path), file.data, file.revision)
    except (KeyError, TypeError, AttributeError, ValueError, IndexError):
        raise Invalid(
            f"{source.path} is not what `lorewell export` writes. Nothing was imported. "
            "For other Markdown, use `lorewell import markdown`."
        ) from None


def _files(source: Source) -> Iterator[_File]:
    name, *_ = names = source.find(".+")
    if not source.is_one_file:
        manifest = min((n for n in names if n.endswith(MANIFEST)), key=len)
        prefix = manifest.removesuffix(MANIFEST)
        try:
            about = json.loads(source.data(manifest, MAX_MOVED_BYTES))
        except ValueError as error:
            raise Damaged(manifest, error) from None
        revisions = _of_known_version(about)["revisions"]
        for name in (name for name in names if name.startswith(prefix) and name != manifest):
            path = name.removeprefix(prefix)
            yield _File(path, source.data(name, MAX_MOVED_BYTES), revisions.get(path, ""))
    elif is_page(name):
        data, _, rest = source.data(name, MAX_MOVED_BYTES).rpartition(TRAILER)
        note, _, after = rest.partition(b"-->")
        if after.startswith(b"\r\n"):  # An editor made the line break before it CRLF too.
            data = data.removesuffix(b"\r")
        page = json.loads(note)
        yield _File(page["path"], data + after.lstrip(b"\r\n"), page["revision"])
    else:
        _of_known_version({key: source.value(name, key) for key in ("format", "version")})
        for page in source.items(name, "pages"):
            yield _File(page["path"], page["text"].encode(), page.get("revision", ""))
        for file in source.items(name, "files"):
            yield _File(file["path"], base64.b64decode(file["base64"]), file.get("revision", ""))


def _of_known_version(heading: dict[str, Any]) -> dict[str, Any]:
    if heading["format"] != "lorewell":
        raise ValueError(heading["format"])
    if heading["version"] > VERSION:
        raise Invalid("That export is in a newer format. Upgrade Lorewell.")
    return heading
