"""A throwaway wiki that shows every screen at work."""
