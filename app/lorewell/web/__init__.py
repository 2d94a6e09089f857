"""The HTTP server, and the clients that reach one from another machine."""
