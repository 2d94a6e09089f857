"""Imports past sessions from each host's transcripts."""
