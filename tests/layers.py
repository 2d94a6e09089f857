"""Fails if a front end reaches into a wiki's parts, where it should call an operation."""

import re
import sys
from pathlib import Path

FRONT_ENDS = ("cli", "tui", "web", "mcp", "hooks", "service", "server_client")
PARTS = (
    "background|commit_indexes|derived|checkouts|git|history|ignore_list|index|lookup"
    "|missing_pages|outside_edits|state|store"
)
REACH = re.compile(rf"(?<!indexer\.)\b_?wiki\.({PARTS})\b|\.transactions\b")

if __name__ == "__main__":
    app = Path(__file__).parents[1] / "app/lorewell"
    found = [
        f"{file}:{number}: call an operation in lorewell.memory, not {reach[0]}"
        for name in FRONT_ENDS
        for file in sorted((app / name).rglob("*.py"))
        for number, line in enumerate(file.read_text().splitlines(), 1)
        if (reach := REACH.search(line))
    ]
    sys.exit("\n".join(found) or 0)
