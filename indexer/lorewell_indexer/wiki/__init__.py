"""Pages as text: headers, Markdown, links and paths."""
