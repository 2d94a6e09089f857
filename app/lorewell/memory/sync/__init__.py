"""Exchanges a wiki's history with a git remote."""
