"""What the benchmarks of the running service share."""
