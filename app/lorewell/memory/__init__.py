"""Everything that can be done with a wiki, as functions that the front ends call."""
