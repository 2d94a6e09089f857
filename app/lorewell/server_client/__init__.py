"""What a machine needs to use a server in place of a wiki of its own."""
