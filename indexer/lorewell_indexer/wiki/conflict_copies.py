"""Recognises the second file that a sync tool leaves when two machines have changed one."""

import re

_SYNCTHING = r"\.sync-conflict-\d{8}-\d{6}(?:-\w{7})?"
_DROPBOX = r" \([^()/]*conflicted copy[^()/]*(?: \(\d+\))?\)"  # and Nextcloud
_MARK = re.compile(rf"(?:{_SYNCTHING}|{_DROPBOX})(?=\.\w+$)")


def original_of(path: str) -> str:
    """The file that this is a conflict copy of, or nothing."""
    return _MARK.sub("", path) if "conflict" in path and _MARK.search(path) else ""
