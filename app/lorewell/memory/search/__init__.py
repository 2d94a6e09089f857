"""Finds and reads pages. Writes no page."""
