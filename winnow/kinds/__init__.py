"""The kinds of series, one folder each, and the parts that they are put together from."""
