"""Rewrites history as if some files had never been in it."""

import re
from collections.abc import Collection

from lorewell_indexer.wiki.commits import quote_path
from lorewell_indexer.wiki.git import Git

_ERASED_SUMMARY = b"Change a page that was later erased"
_KEPT_TRAILERS = re.compile(rb"^Lorewell-(?:Change|Kind|Machine|Undoes): .*\n", re.MULTILINE)


def erase_paths(git: Git, paths: Collection[str]) -> None:
    """Drop the files from every commit, and the messages of the commits that touched them."""
    if not git.exists():
        return
    exported = git.run("fast-export", "--all", "--no-data", "--signed-tags=strip", "--reencode=no")
    spellings = {s for p in paths for s in (p.encode(), b'"%s"' % p.encode(), quote_path(p))}
    spellings |= {b'"%s"' % re.sub(rb'(["\\])', rb"\\\1", p.encode()) for p in paths}
    output: list[bytes] = []
    message_at, message, position = 0, b"", 0
    while position < len(exported):
        end = exported.index(b"\n", position) + 1
        line = exported[position:end]
        position = end
        if line.startswith(b"data "):
            position += int(line[5:])
            message_at, message = len(output), exported[end:position]
            output.append(line + message)
        elif (change := re.match(rb"(?:M \d+ \w+|D) (.*)", line)) and change[1] in spellings:
            blank = _ERASED_SUMMARY + b"\n\n" + b"".join(_KEPT_TRAILERS.findall(message))
            output[message_at] = b"data %d\n%s" % (len(blank), blank)
        else:
            output.append(line)
    git.run("fast-import", "--quiet", "--force", stdin=b"".join(output), writes=True)
    for leftover in ("ORIG_HEAD", "FETCH_HEAD"):
        (git.directory / leftover).unlink(missing_ok=True)
    git.run("read-tree", "HEAD", writes=True, ok=(0, 128))
    git.run("reflog", "expire", "--expire=now", "--all", writes=True)
    git.run("gc", "--quiet", "--prune=now", writes=True)
