"""What Lorewell learns from sessions by itself: fixes, instructions and repeated requests."""
