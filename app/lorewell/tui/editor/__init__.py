"""Writing and editing pages."""
