"""The forecaster without a store or Kafka: `winnow.Forecaster`, and the memory that it works in."""
