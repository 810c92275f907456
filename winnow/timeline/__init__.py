"""Times, intervals and what was known when, on arrays. No clock, no I/O."""
