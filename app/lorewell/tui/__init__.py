"""The terminal app."""

import os

# Textual reads this as it is imported. At its default of 60, results wait up to 17 ms to be drawn.
os.environ.setdefault("TEXTUAL_FPS", "240")
