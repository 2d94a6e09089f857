"""Brings in other tools' memories, past conversations and a repository's history."""
