"""History, undo, erasure and the review inbox."""
