"""Shows that hostile text costs linear time, and that input over a limit is refused quickly.

Each reader gets one line of 0.5 MB and then of 5 MB: a ratio near 10 is linear.
"""

import resource
import subprocess
import tempfile
import time
from pathlib import Path

from lorewell.memory.text.agent_text import wrapped
from lorewell.memory.text.redaction import Redactor
from lorewell_indexer.search.analysis import analysed
from lorewell_indexer.search.passages import passage_spans
from lorewell_indexer.wiki.links import find_links
from lorewell_indexer.wiki.markdown.blocks import walk
from lorewell_indexer.wiki.markdown.document import Document
from lorewell_indexer.wiki.markdown.extracts import plain_passage
from lorewell_indexer.wiki.markdown.finding import headings, tags_in
from lorewell_indexer.wiki.page import parse_page
from timing import BIN, Home

SMALL, LARGE = 499_000, 4_990_000
UNITS = (
    *("a", " ", "a-", "aA", "[", "[[", "[[a", "](", "](a", "[a]: ", "`", "`a``", "<", "# ", "> "),
    *("- ", "---", "字", "\x1b[", "\x1b]", "://a:", "sk-", "eyJ", "token=", "token ", "bearer "),
    *("-----BEGIN PRIVATE KEY-----", "a\u200b", "'"),
)
MARKUP = (
    *("[", "[[a]] ", "[^", "^[a ", "![", "[a](", "[a](b) ", "*a", "==a ", "$a ", "$$a\n\n", "#a "),
    *("%%", "%%\na %%\n", "<!--", "> <!--\n>\n", "www.a", "a@", "|[[a]]", "# a\n", "- a\n"),
    *("> [!a]\n\n", "a ^b\n\n", "^", "[^a]: b\n", "[a]: b\n", "`", "<kbd>", "\\$"),
)
READERS = {
    "page": lambda text: parse_page("a.md", f"# {text}".encode()),
    "header": lambda text: parse_page("a.md", f"---\na: {text}\n---\n".encode()),
    "links": lambda text: find_links(f"{text} [[a]] ](b) ``` ]:"),
    "headings": headings,
    "tokens": lambda text: [analysed(text[a:b]) for a, b in passage_spans(text)],
    "redaction": Redactor(),
    "wrapper": wrapped,
}
MEMORY_CAP = 1_500_000_000  # of address space, most of which the libraries only reserve


def cpu(reader, unit, size):
    text = unit * (size // len(unit.encode()))
    started = time.process_time()
    reader(text)
    return time.process_time() - started


def growth():
    for name, reader in READERS.items():
        small, unit = max((cpu(reader, unit, SMALL), unit) for unit in UNITS)
        large = cpu(reader, unit, LARGE)
        print(
            f"{name:12}slowest on {unit!r:34}{large:6.2f} s at 5 MB, {large / small:4.1f}× 0.5 MB"
        )


def read_markdown(text):
    """All that indexing and showing a page ask of the parser."""
    body = f"[^a]: #a [[a]] `\n\n{text}"
    find_links(body), tags_in(body), plain_passage(body, body[-300:])
    document = Document(body)
    for block in walk(document.blocks):
        document.plain(block.text)
    document.find("a#a")


def markdown_growth():
    """Markup costs more than other text, so these are a tenth of the size."""
    times = {u: [cpu(read_markdown, u, size // 10) for size in (SMALL, LARGE)] for u in MARKUP}
    for name, key in (("slowest", lambda t: t[1]), ("steepest", lambda t: t[1] / t[0])):
        unit, (small, large) = max(times.items(), key=lambda item: key(item[1]))
        print(f"markdown, {name} on {unit!r}: {large:6.2f} s at 0.5 MB, {large / small:4.1f}×")


def refusals():
    with tempfile.TemporaryDirectory() as folder:
        home = Home(Path(folder), LOREWELL_SERVICE="off", LOREWELL_KEYWORD_ONLY="1")
        home.lorewell("init")
        with (huge := home.folder / "lorewell/huge.md").open("wb") as file:
            file.truncate(4_000_000_000)
        attempts = {
            "a 4 GB page on the disk": ["lorewell", "show", "huge.md"],
            "a 4 GB body": ["lorewell", "add", "--title", "T", "-"],
            "a long query": ["lorewell", "search", "x" * 100_000],
            "a long title": ["lorewell", "add", "--title", "x" * 100_000, "body"],
            "a long message": ["lorewell", "message", "send", "--to", "bench", "x" * 100_000],
            "a 4 GB hook event": ["lorewell-hook", "claude"],
        }
        for name, (program, *arguments) in attempts.items():
            started = time.perf_counter()
            with huge.open("rb") as stdin:
                done = subprocess.run(
                    [BIN / program, *arguments],
                    stdin=stdin,
                    capture_output=True,
                    text=True,
                    cwd=home.cwd,
                    env=home.environment,
                    preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_AS, (MEMORY_CAP,) * 2),
                )
            taken, said = time.perf_counter() - started, done.stderr.strip()[:70]
            print(f"{name:26}exit {done.returncode} in {taken:.2f} s  {said}")


if __name__ == "__main__":
    refusals()
    growth()
    markdown_growth()
