"""Decides what becomes of each record: a new page, an update, nothing, or a skip."""

import itertools
import secrets
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from lorewell.importers import pages
from lorewell.importers.homes import Homes
from lorewell.importers.links import Links, mark_superseded
from lorewell.importers.records import Home, Record, Report, Skip
from lorewell.importers.saving import Pending
from lorewell.memory.core.memory import Memory
from lorewell.memory.core.page_types import type_folder
from lorewell.memory.core.scopes import ARCHIVE, IMPORTS
from lorewell.memory.pages import seals
from lorewell.memory.pages.seals import digest
from lorewell.memory.text.redaction import MARK
from lorewell_indexer.errors import Invalid
from lorewell_indexer.index.lookup import Filter
from lorewell_indexer.storage.draft import Draft
from lorewell_indexer.wiki.paths import fold, slug


@dataclass(frozen=True)
class _Due:
    record: Record
    origin: str
    digest: str
    path: str
    known_id: str
    is_new: bool


class Merge:
    def __init__(self, memory: Memory, pending: Pending, format: str, home: Home | None) -> None:
        self._memory = memory
        self._pending = pending
        self._format = format
        self._report = Report()
        self._homes = Homes(memory, pending.draft, home)
        self._ledger = Ledger(memory, format)
        # Of two pages with one origin, the live one counts.
        facts = sorted(memory.lookup.facts("origin"), key=lambda f: not f[1].startswith(ARCHIVE))
        self._imported = dict(facts)
        self._taken = set(map(fold, memory.lookup.revisions(Filter())))
        self._seen: set[str] = set()
        self._places: dict[str, str] = {}
        self._redact = memory.writing_to(None).redact  # for names, whichever project they go to

    def take(self, found: Iterable[Record | Skip], keeps_part: bool = False) -> Report:
        """Bring the records in. Those that may link to each other wait for the rest.

        With `keeps_part`, an interrupt while the source is read only ends the reading.
        """
        linked = []
        for item in self._until_interrupted(found) if keeps_part else found:
            if isinstance(item, Skip):
                self._skip(item.item, item.reason)
            elif item.path:
                linked.append(item)
            elif due := self._decide(item):
                self._write(due, None)
        mark_superseded(linked)
        dues = [due for record in linked if (due := self._decide(record))]
        links = Links(self._memory, linked, self._places)
        for due in dues:
            self._write(due, links)
        self._ledger.write(self._pending.draft)
        return self._report

    def _until_interrupted(self, found: Iterable[Record | Skip]) -> Iterator[Record | Skip]:
        try:
            yield from found
        except KeyboardInterrupt:
            self._report.interrupted = True

    def _decide(self, record: Record) -> _Due | None:
        key = " ".join(self._redact(pages.whole(record.key)).split())
        origin = f"{self._format}:{key}"
        digest = pages.record_digest(record)
        label = record.path or record.title
        if fold(origin) in self._seen:
            self._skip(label, "it appears twice in the source")
            return None
        self._seen.add(fold(origin))
        path = self._imported.get(fold(origin), "")
        if (entry := self._memory.lookup.entry(path) if path else None) is None:
            if self._ledger.has(origin):
                self._skip(label, "it was imported before and has been deleted since")
                return None
            if not (record.body.strip() or record.fields):
                self._skip(label, "it is empty")
                return None
            path = self._new_path(record)
            self._places |= {record.path: path} if record.path else {}
            return _Due(record, origin, digest, path, "", True)
        self._places |= {record.path: path} if record.path else {}
        if path.startswith(f"{ARCHIVE}/") and not record.archived:
            self._skip(label, f"its page was archived, as {path}")
            return None
        if entry.fields.text(seals.REVISION).partition("-")[0] == digest:
            self._report.unchanged += 1
            return None
        if not seals.is_untouched(self._pending.draft.page(path)):
            self._skip(label, f"it has changed, but so has its page, {path}")
            return None
        return _Due(record, origin, digest, path, entry.fields.text("id"), False)

    def _write(self, due: _Due, links: Links | None) -> None:
        record = due.record
        report = self._report
        memory = self._memory.writing_to(self._memory.scopes.place(due.path).scope)
        try:
            text = pages.page_text(memory, record, due.origin, due.known_id)
            text = seals.sealed(links.rewritten(record, text) if links else text, due.digest)
            self._pending.write(due.path, text)
        except Invalid as error:
            self._skip(record.path or record.title, str(error))
            return
        report.redactions += max(0, text.count(MARK) - record.body.count(MARK))
        (report.added if due.is_new else report.updated).append(due.path)
        if due.is_new:
            self._ledger.add(due.origin, due.path)

    def _new_path(self, record: Record) -> str:
        kind = record.fields.get("type")
        scope = self._homes.scope(record.home).folder
        folder = f"{ARCHIVE}/{scope}" if record.archived else scope
        folder += "/" + type_folder(kind if isinstance(kind, str) else "")
        name = slug(self._redact(pages.whole(record.name or record.title)[:1000]))
        for number in itertools.count(1):
            path = f"{folder}/{name}-{number}.md" if number > 1 else f"{folder}/{name}.md"
            if fold(path) not in self._taken and not self._pending.draft.exists(path):
                break
        self._taken.add(fold(path))
        return path

    def _skip(self, item: str, reason: str) -> None:
        # Both may quote the source, where JSON may also hold a null for a name.
        item, reason = (self._redact(pages.whole(str(text))) for text in (item, reason))
        self._report.skipped.append(Skip(item[:300], reason))


class Ledger:
    """What was imported. Each import adds its own file, so two machines never edit the same one."""

    def __init__(self, memory: Memory, format: str) -> None:
        self._wiki = memory.wiki
        self._format = format
        files = (memory.wiki.root / IMPORTS).glob(f"{format}-*.txt")
        texts = (file.read_text("utf-8-sig", errors="replace") for file in files)
        self._known = {line.strip() for text in texts for line in text.splitlines()}
        self._new: list[str] = []

    def has(self, origin: str) -> bool:
        return not self._known.isdisjoint(self._line(origin, local) for local in (False, True))

    def add(self, origin: str, path: str) -> None:
        self._new.append(self._line(origin, self._wiki.is_local(path)))

    def write(self, draft: Draft) -> None:
        if self._new:
            name = f"{IMPORTS}/{self._format}-{secrets.token_hex(4)}.txt"
            draft.write(name, "".join(f"{line}\n" for line in self._new))

    def _line(self, origin: str, local: bool) -> str:
        """Format an origin's line in the ledger, with this machine's name if its page is local.

        That way, the machines that never had the page do not take it for deleted.
        """
        return digest(fold(origin)) + (f" {self._wiki.machine}" if local else "")
