"""The wiki's own history: a git commit for each change, and what reads, merges or rewrites it."""
