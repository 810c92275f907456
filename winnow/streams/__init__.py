"""Kafka: the Faust app, the topics, the outbox relay and the metrics."""
