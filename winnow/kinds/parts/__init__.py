"""The parts that a kind is put together from. It takes each as it is, or subclasses it."""
