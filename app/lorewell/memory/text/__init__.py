"""Helpers for text and time that know no wiki."""
