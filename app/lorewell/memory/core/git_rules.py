"""Decides what may enter git, and so what may leave this machine. Every route asks it."""

import contextlib
import os
import re
from functools import cached_property
from pathlib import Path

from lorewell.memory.core.scopes import ARCHIVE, HANDOFFS, PROPOSALS, holds_prompts, scope_file_of
from lorewell_indexer.errors import Invalid
from lorewell_indexer.wiki.fields import FALSE_WORDS, Fields
from lorewell_indexer.wiki.ignoring import IgnoreRules, git_rules, listed_rules
from lorewell_indexer.wiki.mounts import is_mounted
from lorewell_indexer.wiki.page import MAX_PAGE_BYTES, parse_page, read_bytes
from lorewell_indexer.wiki.paths import ignores_case, is_page, is_under
from lorewell_indexer.wiki.private import has_private

# The lists of what has been imported are the only files of ours that are not pages.
_IMPORT_LIST = re.compile(r"_imports/[^/]+\.txt")
_AUTOMATIC_HANDOFF = re.compile(rf"(?:^|/){HANDOFFS}/auto-", re.IGNORECASE)
_TELLING_WORDS = re.compile(rb"provisional|session|sync", re.IGNORECASE)
_HEADER_LINE = re.compile(r"""^["']?([\w-]+)["']?[ \t]*:[ \t]*["']?([\w-]*)""", re.MULTILINE)


class GitRules:
    """Which files stay out of git. `exclude` is the `info/exclude` of the owner's repository.

    It holds the rules as they are now."""

    def __init__(
        self, root: Path, ignored: list[str], shares_sessions: bool, exclude: Path | None
    ) -> None:
        self._root = root
        self._ignored = ignored
        self.shares_sessions = shares_sessions
        self._exclude = exclude

    def is_local(self, path: str, data: bytes, in_git: bool = False) -> bool:
        """Whether this version of a file stays out of git, which may have an earlier one."""
        if is_page(path) and has_private(data):
            return True
        if is_page(path) and len(data) <= MAX_PAGE_BYTES:
            return self._is_local_page(path, _header(path, data)) or self._quotes_local(path, data)
        return not (in_git or _IMPORT_LIST.fullmatch(path)) or self.ignores(path)

    def _is_local_page(self, path: str, fields: Fields) -> bool:
        if self.is_local_by_header(path, fields) or self.ignores(path):
            return True
        return not self.shares_sessions and self._is_filed_as_session(path, fields)

    def is_local_by_header(self, path: str, fields: Fields) -> bool:
        """Whether the page's own header and path keep it out of git, whatever other files say."""
        if fields.flag("provisional") or _opts_out(fields):
            return True
        holds_words = _AUTOMATIC_HANDOFF.search(path) or _is_captured(fields)
        return bool(holds_words) and not self.shares_sessions

    def is_local_file(self, path: str) -> bool:
        """As `is_local`, for what is on the disk. A page yet to be written goes by its place."""
        if (data := self._read(path)) is not None:
            return self.is_local(path, data)
        is_session = holds_prompts(path) and not self.shares_sessions
        return is_session or self.is_local(path, b"")

    def ignores(self, path: str) -> bool:
        """Whether a `.gitignore` or the `ignore` setting excludes the path, archived or not."""
        if is_mounted(path):  # A team's pages have their own repository.
            return True
        places = {path, path.removeprefix(f"{ARCHIVE}/")}
        return any(rules.matches(place) for rules in self._rules for place in places)

    def is_private(self, path: str) -> bool:
        """Whether the owner keeps this file here, by a pattern, a key or a private section."""
        return self.is_opted_out(path) or has_private(self._read(path) or b"")

    def is_opted_out(self, path: str) -> bool:
        """Whether a pattern or `sync: false` keeps it here. No other machine may then change it."""
        return self.ignores(path) or _opts_out(_header(path, self._read(path) or b""))

    @cached_property
    def _rules(self) -> list[IgnoreRules]:
        folds = ignores_case(self._root)
        listed = [listed_rules(self._ignored, folds)] if self._ignored else []
        return [git_rules(self._root, self._exclude, folds), *listed]

    def _is_filed_as_session(self, path: str, fields: Fields) -> bool:
        if fields.word("type") != "session" or not holds_prompts(path):
            return False
        return is_under(path, ARCHIVE) or os.path.exists(self._root / scope_file_of(path))

    def _quotes_local(self, path: str, data: bytes) -> bool:
        """Whether it is a proposal that holds the text of a local page, which it would change."""
        if PROPOSALS not in path.split("/"):
            return False
        from lorewell.memory.core import proposal_format  # It loads YAML, which reading need not.

        with contextlib.suppress(Invalid):
            for step in proposal_format.parse(data.decode(errors="replace")):
                versions = ((step.text or "").encode(), self._read(step.path) or b"")
                if (step.to and self.ignores(step.to)) or any(map(has_private, versions)):
                    return True
                if any(self._is_local_page(step.path, _header(step.path, v)) for v in versions):
                    return True
        return False

    def _read(self, path: str) -> bytes | None:
        file = self._root / path
        with contextlib.suppress(OSError):
            return read_bytes(file) if is_page(path) and file.is_file() else None
        return None


def _is_captured(fields: Fields) -> bool:
    """Whether Lorewell captured this session page. A vault may use `type: session` too."""
    return fields.word("type") == "session" and (
        "captured" in fields or "origin_revision" in fields or fields.keys() >= {"id", "host"}
    )


def _opts_out(fields: Fields) -> bool:
    return bool(fields.word("sync")) and fields.word("sync") in FALSE_WORDS


def _header(path: str, data: bytes) -> Fields:
    """The header, if it could matter. One that is broken still keeps its page local."""
    if not _TELLING_WORDS.search(data):
        return Fields()
    page = parse_page(path, data)
    if not page.problem:
        return page.fields
    text = data.decode("utf-8-sig", "replace").replace("\r", "\n").lstrip()
    header = text.partition("\n---")[0] if text.startswith("---") else ""
    return Fields({key.lower(): value for key, value in _HEADER_LINE.findall(header)})
