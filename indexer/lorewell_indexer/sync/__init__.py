"""Keeps the catalog and both indexes in step with the folder."""
