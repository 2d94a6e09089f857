"""Whether the wiki's folder can be written to, for the banner that says when it cannot."""

from lorewell.memory.core.folder_guard import Held
from lorewell.memory.core.wiki import Wiki


def trouble_with(wiki: Wiki, closely: bool = False) -> str:
    """The cause, or nothing. Looking `closely` takes the lock, and notices a swapped folder."""
    if not wiki.root.is_dir():
        return f"The wiki's folder is missing. Nothing is written until it is back at {wiki.root}"
    try:
        if closely:
            with wiki.store.lock():
                wiki.check_folder()
    except Held as held:
        return str(held)
    return ""
