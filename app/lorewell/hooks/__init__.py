"""Answers the events of agent hosts."""
