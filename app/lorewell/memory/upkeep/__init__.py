"""Lint, sweeps and reports."""
