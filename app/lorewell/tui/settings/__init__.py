"""The settings screen. Each section is a widget of its own."""
