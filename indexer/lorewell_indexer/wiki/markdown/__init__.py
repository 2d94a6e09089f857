"""The Markdown parser that the indexes, the app and the web wiki share."""
