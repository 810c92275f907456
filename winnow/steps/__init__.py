"""The service's steps. Each loads from the store, calls the forecaster, and is committed."""
