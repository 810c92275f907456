"""From files and Kafka records to facts."""
