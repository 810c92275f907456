"""A bidder's worth, where it lies between two ticks."""

import numpy as np
import pytest

from winnow.schemas.advice import Bid
from winnow.trading.bidding import Bidder


@pytest.mark.parametrize(("side", "keen", "last_tick"), [("buy", 99, 40), ("sell", 1, 45)])
def test_a_bid_stops_at_the_last_tick_that_cannot_trade_at_a_loss(side, keen, last_tick):
    bidder = Bidder(Bid(side=side, tick=5, worth=42))
    assert bidder.advisable(np.array([keen], float)) == last_tick
