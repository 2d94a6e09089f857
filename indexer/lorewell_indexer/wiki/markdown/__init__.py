"""The one reading of Markdown, which the indexes, the app and the web wiki share."""
