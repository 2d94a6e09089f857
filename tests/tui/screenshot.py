"""Draws the README's picture from the demo: screenshot.py OUTPUT.svg"""

import re
import sys
import tempfile
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1]))

from lorewell.tui.demo.story import tell_story
from support.tui import NOON, drive

# The keys that lead to each view, from the one before.
VIEWS = ("down down down down down", "f3 down down down ] ] ]", "f10 / =coupons enter")
SIZE = (124, 26)


async def steps(ui):
    pictures = []
    for keys in VIEWS:
        await ui.burst(*keys.split())
        pictures.append(ui.app.export_screenshot(title="lorewell demo"))
    width, height = map(float, re.search(r'viewBox="0 0 (\S+) (\S+)"', pictures[0]).groups())
    # The picture fetches no font: it uses whichever monospace the reader has.
    stacked = "".join(
        re.sub(r"@font-face \{[^}]*\}\s*", "", picture)
        .replace("Fira Code,", 'Menlo, "DejaVu Sans Mono", Consolas,')
        .replace("<svg ", f'<svg y="{n * height}" width="{width}" height="{height}" ', 1)
        for n, picture in enumerate(pictures)
    )
    box = f'viewBox="0 0 {width} {len(pictures) * height}"'
    frame = f'<svg xmlns="http://www.w3.org/2000/svg" xml:space="preserve" {box}>'
    Path(sys.argv[1]).write_text(f"{frame}{stacked}</svg>\n")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        drive(*tell_story(Path(folder).resolve(), NOON), steps, SIZE, demo=True)
