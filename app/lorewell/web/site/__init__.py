"""The read-only wiki for browsers: HTML and one style sheet, with no script."""
