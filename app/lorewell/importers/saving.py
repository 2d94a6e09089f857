"""Holds what an import will write until its whole source has been read, and then writes it."""

import marshal
import tempfile
from collections.abc import Iterator, Mapping

from lorewell.importers.records import Report
from lorewell.memory.core.memory import Memory
from lorewell.memory.text.plurals import counted
from lorewell_indexer.errors import Conflict
from lorewell_indexer.index.index import Progress
from lorewell_indexer.storage.draft import Draft
from lorewell_indexer.wiki.page import revision_of
from lorewell_indexer.wiki_history.note import Note

_BATCH_BYTES = 6_000_000


class Pending:
    """Holds an import's pages until they are saved.

    A change is held in memory whole, so past one batch new session pages wait on disk. Git does not
    hold those pages: its commit lists them, which is all that `undo` needs.
    """

    def __init__(self, memory: Memory, progress: Progress | None = None) -> None:
        self._memory = memory
        self._progress = progress
        self.draft = Draft(memory.wiki.root, Note("", "", "", "", memory.now()))
        self._batch: dict[str, bytes] = {}
        self._batch_bytes = self._spooled = 0
        self._spool = tempfile.TemporaryFile(dir=memory.wiki.home)  # noqa: SIM115

    def close(self) -> None:
        self._spool.close()

    def write(self, path: str, text: str) -> None:
        self.draft.write(path, text)
        self._set_aside(path)

    def put(self, path: str, data: bytes) -> None:
        self.draft.put(path, data)
        self._set_aside(path)

    def _set_aside(self, path: str) -> None:
        if self.draft.before[path] is not None or not self._memory.wiki.is_local(path):
            return
        if self._batch_bytes > _BATCH_BYTES:
            marshal.dump(self._batch, self._spool)
            self._batch = {}
            self._batch_bytes = 0
            self._spooled = self._spooled + 1
        self._batch[path] = self.draft.after.pop(path) or b""
        self._batch_bytes += len(self._batch[path])

    def save(self, report: Report, format: str) -> None:
        if count := len(report.added) + len(report.updated):
            report.change = self._saved(f"Import {counted(count, 'page')} from {format}")

    def _saved(self, summary: str) -> str:
        memory = self._memory.next_request()
        written = dict[str, tuple[str, str]]()
        try:
            for number, batch in enumerate(self._batches()):
                if self._progress:
                    self._progress(number, self._spooled)
                with memory.change(summary, recorded=False) as draft:
                    self._copy(batch, draft)
                written |= {path: ("", revision_of(data)) for path, data in batch.items()}
            with memory.change(summary) as draft:
                self._copy({**self.draft.after, **self._batch}, draft)
                draft.note.local = written
        except BaseException:
            paths = list(written)
            for at in range(0, len(paths), 200):
                with memory.change(summary, recorded=False) as draft:
                    for path in paths[at : at + 200]:
                        draft.put(path, None)
            raise
        return draft.outcome.change

    def _batches(self) -> Iterator[dict[str, bytes]]:
        self._spool.seek(0)
        return (marshal.load(self._spool) for _ in range(self._spooled))

    def _copy(self, files: Mapping[str, bytes | None], draft: Draft) -> None:
        for path, data in files.items():
            if draft.read(path) != self.draft.before[path]:
                raise Conflict(f"{path} changed during the import. Nothing was saved; try again.")
            draft.put(path, data)
