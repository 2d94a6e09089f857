"""Reads, changes and searches a folder of Markdown. Knows nothing of agents or screens."""
