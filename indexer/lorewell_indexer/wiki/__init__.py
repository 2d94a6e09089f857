"""Pages, headers, links, safe writes and history."""
