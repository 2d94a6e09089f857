"""Team memory: setting it up, sharing pages, approving them and checking them in CI."""
