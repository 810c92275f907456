"""`make live`: the demo's series on the wall clock, with Kafka, a worker and `winnow serve`."""
