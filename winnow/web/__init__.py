"""`winnow serve`: the pages, live, and the read-only API."""
