"""What agents did: captured events, session pages and how sessions end."""
