"""Finds secrets by their shape, by the name that they are given, or by the program they go to."""
