"""Adds, edits, moves and retires pages."""
