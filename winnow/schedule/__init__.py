"""What runs when: the tasks, what is due given the arrivals, and the order of the steps."""
