"""The worker: thin Faust agents around the steps."""
