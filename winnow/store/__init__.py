"""The database: facts with when each was known, the state of the steps, and the outbox."""
