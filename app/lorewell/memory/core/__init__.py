"""The wiki, its callers and scopes, local state, and the change transaction."""
