"""Reads the hosts' transcripts, for a running session and for an import alike."""
