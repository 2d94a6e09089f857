"""The background threads of a long-running process: the service, a server or the app."""
