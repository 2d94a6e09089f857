"""Layers the pages in a checkout over the wiki. They are untrusted, and the files stay theirs."""
