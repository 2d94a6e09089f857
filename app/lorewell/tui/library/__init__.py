"""The library: find, read and relocate pages."""
