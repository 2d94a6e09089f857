"""The resident process that answers hooks, MCP clients and searches."""
