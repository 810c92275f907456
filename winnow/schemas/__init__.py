"""Messages and settings. Imports nothing else of winnow."""
