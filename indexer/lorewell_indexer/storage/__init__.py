"""Saves a change to the disk whole or not at all."""
