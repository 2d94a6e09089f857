"""Wikis, profiles, personas, projects, switches and tokens."""
