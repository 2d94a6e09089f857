"""Reaches the service. Runs on every hook, so it imports nothing heavy."""
