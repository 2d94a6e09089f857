"""Three-way merge of one file's content."""

import tempfile
from pathlib import Path

from lorewell_indexer.wiki_history.git import Git, GitError


def merge_bytes(git: Git, base: bytes, ours: bytes, theirs: bytes) -> bytes | None:
    """Both sides' changes to the base, or None where they touch the same lines."""
    with tempfile.TemporaryDirectory(dir=git.directory) as folder:
        files = [Path(folder, name) for name in ("ours", "base", "theirs")]
        for file, data in zip(files, (ours, base, theirs), strict=True):
            file.write_bytes(data)
        try:
            return git.run("merge-file", "--stdout", "--quiet", *map(str, files))
        except GitError:
            return None
