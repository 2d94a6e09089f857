"""History in the web wiki: recent changes, those of one page, and what a change did."""

from starlette.requests import Request
from starlette.responses import Response

from lorewell.memory.changes import history
from lorewell.web import visibility
from lorewell.web.site.diffs import MAX_FILES, diffs_of
from lorewell.web.site.frame import PER_PAGE, Frame, offset_of
from lorewell_indexer.wiki.paths import parent


class ChangeViews:
    def __init__(self, frame: Frame) -> None:
        self._frame = frame
        self._memory_for = frame.hosted.memory_for

    def recent(self, request: Request) -> Response:
        memory = self._memory_for(request)
        offset = offset_of(request)
        changes = history.history(memory, "", PER_PAGE + 1, offset)
        more = len(changes) > PER_PAGE and self._frame.url("changes", offset=offset + PER_PAGE)
        listed = [(change, "") for change in changes[:PER_PAGE]]
        return self._frame.show("changes", memory, changes=listed, more=more)

    def of_page(self, request: Request) -> Response:
        memory = self._memory_for(request)
        ref = request.path_params["ref"]
        visibility.check_history_of(memory, ref)
        path = history.page_path(memory, ref)
        end = offset_of(request) + PER_PAGE
        changes = history.page_history(memory, path, end + 1)
        return self._frame.show(
            "history",
            memory,
            parent(path),
            path=path,
            entry=memory.lookup.entry(path),
            changes=changes[end - PER_PAGE : end],
            more=len(changes) > end and self._frame.url("history", path, offset=end),
        )

    def one(self, request: Request) -> Response:
        memory = self._memory_for(request)
        name = request.path_params["id"]
        change = history.read_change(memory, name)
        files = visibility.files_changed(memory, name)
        path = request.query_params.get("path")
        chosen = [file for file in files if file.path == path] or files
        start = offset_of(request)
        end = start + MAX_FILES
        return self._frame.show(
            "change",
            memory,
            change=change,
            diffs=diffs_of(memory, chosen[start:]),
            total=len(files),
            is_narrowed=len(chosen) < len(files),
            start=start,
            more=len(chosen) > end and self._frame.url("changes", change.id, offset=end),
        )
