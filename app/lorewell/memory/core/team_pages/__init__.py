"""Mounts a checkout's pages in the wiki. They are untrusted, and the files stay the team's."""
