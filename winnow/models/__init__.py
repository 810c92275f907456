"""Arrays in, arrays out: the kinds of series and what they share. No clock, no I/O."""
