"""Caches the briefing that a start hook prints when no answer comes in time.

It goes to the host unparsed, so a checksum keeps a damaged file from being printed.
"""

import os
import zlib

from lorewell.client import locations


def file_for(home: str, wiki: str, host: str, cwd: str, persona: str) -> str:
    name = locations.key(f"{host}/{persona}/{cwd}")
    return os.path.join(locations.cache_folder(home, wiki), "briefings", name)


def sealed(output: bytes) -> bytes:
    return b"%08x\n%s" % (zlib.crc32(output), output)


def read(file: str) -> bytes:
    with open(file, "rb") as stream:
        kept = stream.read()
    output = kept.partition(b"\n")[2]
    return output if sealed(output) == kept else b""
