"""Whether a page still counts: tiers, use, expiry and changed code. Writes no page."""
