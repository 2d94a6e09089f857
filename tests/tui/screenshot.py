"""Draws the README's picture from the demo: screenshot.py OUTPUT.svg"""

import re
import sys
import tempfile
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1]))

from lorewell.tui.demo.story import tell_story
from support.tui import NOON, drive


async def steps(ui):
    await ui.type("prices in cents")
    picture = ui.app.export_screenshot(title="lorewell demo")
    # The picture fetches no font: it uses whichever monospace the reader has.
    picture = re.sub(r"@font-face \{[^}]*\}\s*", "", picture)
    picture = picture.replace("Fira Code,", 'Menlo, "DejaVu Sans Mono", Consolas,')
    Path(sys.argv[1]).write_text(picture.replace("<svg ", '<svg xml:space="preserve" ', 1))


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        drive(*tell_story(Path(folder).resolve(), NOON), steps, (132, 42), demo=True)
