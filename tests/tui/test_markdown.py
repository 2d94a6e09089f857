import pytest

from lorewell.memory.search import linked, reader
from lorewell.tui.text import source_line
from lorewell.tui.widgets.markdown import Layout, text_lines
from support import write

BODY = """\
# Page
> [!tip] Mind ==this==
> Second line. %%hidden%%

- [x] Done[^n] ^id
- [/] See [[Other#Part]]

![[Other#Part]]

```sh
ls
```
[^n]: A note with $x_1$.

%%
secret
%%
![[pic.png|80]] #tag
"""


def laid_out(memory, tokens=frozenset()):
    files = {"Page.md": BODY, "Other.md": "Before\n## Part\nInside\n## After", "a/pic.png": ""}
    write(memory.wiki.root, files)
    source = linked.source_of(reader.read(memory, "Page.md"))
    return list(Layout(linked.Linked(memory), tokens).lines(source, 40))


def test_each_line_knows_its_source(memory):
    shown = [(source_line(line), line.plain.rstrip()) for line in laid_out(memory) if line]
    assert shown == [
        *((1, "┃ Mind this"), (2, "┃ Second line."), (4, "✓ Done[1]"), (5, "◐ See Other › Part")),
        *((7, "│ Other › Part"), (7, "│ Part"), (7, "│"), (7, "│ Inside"), (10, " ls")),
        *((17, "▣ pic.png #tag"), (12, "[1] A note with $x_1$.")),
    ]


def test_links_lead_to_pages_notes_files_and_tags(memory):
    metas = [getattr(s.style, "meta", {}) for line in laid_out(memory) for s in line.spans]
    assert {meta["to"] for meta in metas if "to" in meta} == {
        *(("page", "Page.md", "^^n"), ("page", "Other.md", "Part")),
        *(("file", "a/pic.png", ""), ("tag", "tag", "")),
    }


def test_a_comment_shows_under_review_and_when_it_matched(memory):
    reviewed = "".join(line.plain for line in text_lines(BODY, 40))
    assert "hidden" in reviewed and "secret" in reviewed
    found = "".join(line.plain for line in laid_out(memory, {"secret"}))
    assert "secret" in found and "hidden" not in found


@pytest.mark.parametrize("text", ["**重要。**次へ", "これは**「引用」**です", "**강조!**는"])
def test_emphasis_stands_beside_wide_punctuation(text):
    [line] = text_lines(text, 80)
    assert "*" not in line.plain and "bold" in [span.style for span in line.spans]
