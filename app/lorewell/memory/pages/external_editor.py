"""Edits a page in the user's own editor, on a copy, so that no other writer's work is lost."""

import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from lorewell.memory.core.memory import Memory
from lorewell.memory.pages import updates
from lorewell.memory.search import reader
from lorewell_indexer.errors import Invalid, LorewellError
from lorewell_indexer.wiki.page import decode


def edit_in_editor(memory: Memory, ref: str, revision: str = "") -> updates.Receipt:
    """If the page cannot be saved, the error says where the edited copy is."""
    memory.check_writable()
    page = reader.show(memory, ref).page
    if revision and revision != page.revision:
        raise updates.Stale(page.path, page.revision)
    editor = os.environ.get("VISUAL") or os.environ.get("EDITOR")
    if not editor and not sys.stdin.isatty():
        raise Invalid("Say what to change with --set, --append or --body, or set $EDITOR.")
    (drafts := memory.wiki.home / "drafts").mkdir(exist_ok=True)
    copy = Path(tempfile.mkdtemp(dir=drafts), page.path.rpartition("/")[2])
    copy.write_bytes(page.text.encode())
    # As git does it: the setting is shell text, and the file's name is only an argument.
    status = subprocess.call(["sh", "-c", f'{editor or "vi"} "$1"', "sh", copy])
    try:
        if status:
            raise LorewellError(f"The editor ended with status {status}, so nothing was saved.")
        text = decode(copy.read_bytes())
        if text == page.text:
            saved = updates.Receipt(
                page.fields.text("id"), page.path, page.title, page.revision, False
            )
        else:
            saved = updates.save_text(memory, page.path, text, page.revision)
    except LorewellError as error:
        raise LorewellError(f"{error} Your text is in {copy}.") from None
    shutil.rmtree(copy.parent)
    return saved
