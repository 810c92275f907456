"""Market prices, and the bids that follow from them."""
