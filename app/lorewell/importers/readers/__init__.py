"""One small reader for each format. Each yields records, and the reason for what it leaves."""
