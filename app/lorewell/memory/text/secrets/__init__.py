"""Finds secrets by their shape, by their name, by the words near them, or by their program."""
