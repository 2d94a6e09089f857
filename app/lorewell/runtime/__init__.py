"""The background threads of a process that stays: the service, a server or the app."""
