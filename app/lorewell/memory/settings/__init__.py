"""The home's settings, and the logs that say what went wrong. They need no wiki."""
