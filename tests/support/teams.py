"""A checkout with team memory, as a clone would have it."""

from lorewell.memory.briefing.briefing import briefing
from lorewell.memory.search import queries, reader
from support import write

MARKER = '[team]\nfolder = "docs/memory"\n'
FOLDER = ".team/shop/docs/memory"


def page(title, body="Text.", **fields):
    header = "".join(f"{key}: {value}\n" for key, value in {"title": title, **fields}.items())
    return f"---\n{header}---\n{body}\n"


def team_files(repo, pages, marker=MARKER):
    write(repo, {".lorewell.toml": marker} | {f"docs/memory/{p}": t for p, t in pages.items()})


def titles(memory, words=""):
    """Of what a new request finds, or lists."""
    memory = memory.next_request()
    if words:
        return [hit.entry.title for hit in queries.search(memory, words).hits]
    return sorted(entry.title for entry in queries.list_pages(memory))


def shown(memory, ref):
    return reader.show(memory.next_request(), ref)


def told(memory):
    return briefing(memory.next_request())


def rules_in(text):
    """The part of what an agent is told that it is to follow."""
    return text.partition("<lorewell-rules>")[2].partition("</lorewell-rules>")[0]


def quotes_in(text):
    """The part that holds what the user typed to an agent."""
    return text.partition("<lorewell-quotes>")[2].partition("</lorewell-quotes>")[0]
