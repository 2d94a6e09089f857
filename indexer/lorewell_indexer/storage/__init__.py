"""Saves a change whole or not at all, and keeps its history in git."""
