"""Finds the pages that say opposite things, by their wording and with no LLM."""
