"""Long-term memory for coding agents, kept as a plain Markdown wiki."""

__version__ = "0.3.0"
