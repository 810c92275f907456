"""The HTML report, and the summaries that it shares with the terminal."""
