"""Past sessions, from each host's transcripts."""
