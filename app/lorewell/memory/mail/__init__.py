"""What agents leave for each other: handoffs and messages."""
