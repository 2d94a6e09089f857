"""Edits a page in the user's own editor, on a copy, so that no other writer's work is lost."""

import os
import shutil
import subprocess
import sys
import tempfile
import time
from dataclasses import replace
from pathlib import Path

from lorewell.memory.core.memory import Memory
from lorewell.memory.pages import updates
from lorewell.memory.search import reader
from lorewell_indexer.errors import Invalid, LorewellError
from lorewell_indexer.wiki.mounts import is_mounted
from lorewell_indexer.wiki.page import decode

_AT_ONCE_SECONDS = 2  # An editor that ends this soon may only have opened a window.


def edit_in_editor(memory: Memory, ref: str, revision: str = "") -> updates.Receipt:
    """Open a copy of the page in `$VISUAL` or `$EDITOR`, and save the result.

    If the page cannot be saved, the error says where the edited copy is. So does a remark, if the
    editor may still have the copy open."""
    memory.check_writable()
    page = reader.show(memory, ref).page
    if is_mounted(page.path):
        memory.wiki.checkouts.writable(page.path)  # A refusal comes before the typing.
    if revision and revision != page.revision:
        raise updates.Stale(page.path, page.revision)
    editor = os.environ.get("VISUAL") or os.environ.get("EDITOR")
    if not editor and not sys.stdin.isatty():
        raise Invalid("Say what to change with --set, --append or --body, or set $EDITOR.")
    (drafts := memory.wiki.home / "drafts").mkdir(exist_ok=True)
    copy = Path(tempfile.mkdtemp(dir=drafts), page.path.rpartition("/")[2])
    copy.write_bytes(page.text.encode())
    began = time.monotonic()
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
            if time.monotonic() - began < _AT_ONCE_SECONDS:
                remark = (
                    f"The editor returned at once. If it is still open, what you save there goes "
                    f"to {copy}, and not to the page. To make it wait, set "
                    'EDITOR="code --wait", or its like.'
                )
                return replace(saved, remarks=[remark])
        else:
            saved = updates.save_text(memory, page.path, text, page.revision)
    except LorewellError as error:
        raise LorewellError(f"{error} Your text is in {copy}.") from None
    shutil.rmtree(copy.parent)
    return saved
