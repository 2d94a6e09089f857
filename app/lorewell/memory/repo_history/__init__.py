"""A repository's history as memory: commit messages, with the files that they changed."""
