"""The HTTP server, with its MCP endpoint, its API and the web wiki."""
