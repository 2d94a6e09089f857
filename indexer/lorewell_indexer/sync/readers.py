"""Reads many files at once, in child processes that end with their parent.

`multiprocessing` would fork a threaded process or run the caller's script again, and its
workers would outlive a parent that was killed.
"""

import contextlib
import gc
import marshal
import os
import subprocess
import sys
from collections.abc import Generator, Sequence
from pathlib import Path

from lorewell_indexer.sync.records import Record, read_record

_FILES_PER_READER = 1000
_MAX_READERS = 4
_BATCH = 16  # so that several fit in a pipe


def read_records(root: Path, paths: Sequence[str]) -> Generator[Record, None, None]:
    """In order. The files of a child that fails are read here instead."""
    batches = [paths[start : start + _BATCH] for start in range(0, len(paths), _BATCH)]
    count = min(_MAX_READERS, os.cpu_count() or 1, len(paths) // _FILES_PER_READER)
    with contextlib.ExitStack() as stack:
        readers = [_start(stack, root, batches[n::count]) for n in range(count) if count > 1]
        for number, batch in enumerate(batches):
            sent = _receive(readers[number % count]) if readers else []
            yield from sent or (read_record(root, path) for path in batch)


def _start(
    stack: contextlib.ExitStack, root: Path, batches: Sequence[Sequence[str]]
) -> "subprocess.Popen[bytes] | None":
    with contextlib.suppress(OSError):
        command = [sys.executable, "-P", "-m", __name__, str(root)]
        pipe, quiet = subprocess.PIPE, subprocess.DEVNULL
        child = subprocess.Popen(command, stdin=pipe, stdout=pipe, stderr=quiet, pipesize=1 << 20)
        stack.enter_context(child)
        assert child.stdin
        with child.stdin:
            child.stdin.write(marshal.dumps([list(batch) for batch in batches]))
        return child
    return None


def _receive(child: "subprocess.Popen[bytes] | None") -> list[Record]:
    if child and child.stdout:
        with contextlib.suppress(EOFError, ValueError):
            data = child.stdout.read(int.from_bytes(child.stdout.read(8), "big"))
            return list(map(Record._make, marshal.loads(data)))
    return []


def _serve(root: Path) -> None:
    gc.set_threshold(100_000)  # Little here is cyclic, and collecting doubled the time.
    for batch in marshal.loads(sys.stdin.buffer.read()):
        data = marshal.dumps([tuple(read_record(root, path)) for path in batch])
        sys.stdout.buffer.write(len(data).to_bytes(8, "big") + data)
        sys.stdout.buffer.flush()


if __name__ == "__main__":
    _serve(Path(sys.argv[1]))
