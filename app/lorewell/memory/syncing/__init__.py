"""Keeps a wiki level with a git remote, merging page by page outside the work tree."""
