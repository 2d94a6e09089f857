"""Shows every page of real vaults in the app and on the web, and lists what is not rendered.

That is Obsidian's syntax left outside code, a link marked as broken though a file has its name,
and a link whose anchor its page lacks.
"""

import re
import sys
import tempfile
from html.parser import HTMLParser
from pathlib import Path
from urllib.parse import unquote

from lorewell.memory.core.caller import Caller
from lorewell.memory.core.memory import begin_request
from lorewell.memory.core.wiki import Wiki
from lorewell.memory.search import linked, queries, reader
from lorewell.tui.library.preview import page_reading
from support.serving import Served

RAW = re.compile(
    r"\[\[|\]\]|\]\(|\]\[|\[!\w|\[\^|%%|<!--|==\w|\*\*|~~|\s\^[\w-]+$|^#+ |^\W*\[.\] |\|\s*-{3}"
    r"|</?(?:br|kbd)\b|^\[[^\]]+\]: ",
    re.MULTILINE,
)


class WebPage(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.text, self.ids, self.links, self.missing, self.open = "", set(), [], [], []
        self.feed(html[html.index("<main") : html.index("</main>")])

    def handle_starttag(self, tag, attributes):
        attributes = dict(attributes)
        self.ids.add(attributes.get("id"))
        self.links.append(attributes.get("href", ""))
        if tag in ("code", "pre", "a"):
            self.open.append(attributes.get("class") if tag == "a" else "code")

    def handle_endtag(self, tag):
        if tag in ("code", "pre", "a"):
            self.open.pop()

    def handle_data(self, data):
        self.text += "_" if "code" in self.open else data
        if "missing" in self.open:
            self.missing.append(data)


def in_the_app(memory, path):
    """The text outside code, and the names that are marked as missing."""
    page, text, missing = reader.read(memory, path), [], []
    for line in page_reading(memory, page, linked.source_of(page), frozenset()).document(2000):
        letters = list(line.plain)
        for start, end, style in line.spans:
            if "on $surface" in str(style):
                letters[start:end] = "_" * (end - start)
            elif "$error" in str(style) and "italic" in str(style):
                missing.append(line.plain[start:end])
        text.append("".join(letters))
    return "\n".join(text), missing


def file_name(label):
    name = label.removeprefix("▣ ").partition(" › ")[0].rpartition("/")[2]
    return name.lower().removesuffix(".md")


def check(root, home):
    memory = begin_request(Wiki(root, home), Caller(keyword_only=True))
    memory.wiki.refresh()
    pages = queries.list_pages(memory, order="path")
    names = {file_name(file.name) for file in root.rglob("*.*")}
    with Served(memory.wiki, requests_per_minute=10**6) as served:
        client = served.client(served.token())
        web = {p.path: WebPage(client.get(f"/web/pages/{p.path}").text) for p in pages}
    faults, broken = [], 0
    for entry in pages:
        path, shown = entry.path, web[entry.path]
        fronts = {"app": in_the_app(memory, path), "web": (shown.text, shown.missing)}
        for front, (text, missing) in fronts.items():
            lines = (line.strip() for line in text.split("\n") if RAW.search(line))
            faults += [f"{path}: raw in the {front}: {line[:100]}" for line in lines][:3]
            named = (name for name in missing if file_name(name) in names)
            faults += [f"{path}: {name} is broken in the {front}, yet exists" for name in named]
        broken += len(shown.missing)
        for address, _, anchor in (map(unquote, link.partition("#")) for link in shown.links):
            other = web.get(address.removeprefix("/web/pages/") or path)
            if anchor and other and anchor not in other.ids:
                faults.append(f"{path}: no #{anchor} in {address or 'itself'}")
    print(f"{root.name}: {len(pages)} pages, {broken} broken links, {len(faults)} to look at")
    print(*(f"  {fault}" for fault in faults), sep="\n")


if __name__ == "__main__":
    for vault in sys.argv[1:]:
        with tempfile.TemporaryDirectory() as folder:
            check(Path(vault).resolve(), Path(folder))
