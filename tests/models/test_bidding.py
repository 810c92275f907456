import numpy as np
import pytest

from winnow.schemas.advice import Bid
from winnow.trading.bidding import OUTCOME_LEVELS, Bidder

UNIFORM_0_TO_100 = 100 * OUTCOME_LEVELS[None]


@pytest.mark.parametrize(
    ("side", "on_tick"), [("buy", [-10, 0.3, 41.3, 50]), ("sell", [-10, 0.3, 41.2, 50])]
)
def test_a_price_is_rounded_towards_filling_and_kept_within_the_limits(side, on_tick):
    bidder = Bidder(Bid(side=side, tick=0.1, floor=-10, cap=50))
    assert bidder.submittable(np.array([-99, 0.1 + 0.2, 41.23, 99])).tolist() == on_tick


@pytest.mark.parametrize(
    ("side", "pricing", "worth", "best", "profit"),
    [
        ("buy", "uniform", 80, 80, 32),  # ∫ (80 − p) / 100 from 0 to 80
        ("buy", "pay_as_bid", 80, 40, 16),  # the top of (80 − b) b / 100
        ("sell", "uniform", 40, 40, 18),
        ("sell", "pay_as_bid", 40, 70, 9),
        ("buy", "pay_as_bid", -5, -5, 0),
    ],
)
def test_the_best_bid_against_a_uniform_price_is_the_textbook_one(
    side, pricing, worth, best, profit
):
    bidder = Bidder(Bid(side=side, pricing=pricing, worth=worth))
    bid = bidder.best(UNIFORM_0_TO_100)
    assert bid == pytest.approx(best, abs=0.5)
    assert bidder.profit(bid, UNIFORM_0_TO_100).mean() == pytest.approx(profit, abs=0.2)


def test_regret_by_hand():
    # Paid 10 too much, missed a margin of 20, and was right to stay out; 3 MWh each time.
    bidder = Bidder(Bid(side="buy", pricing="pay_as_bid", worth=80, quantity=3))
    assert bidder.regret(np.full(3, 50.0), np.array([40.0, 60.0, 90.0])).tolist() == [30, 60, 0]


@pytest.mark.parametrize(("side", "worth"), [("buy", 20), ("sell", 80)])
@pytest.mark.parametrize("pricing", ["uniform", "pay_as_bid"])
def test_no_bid_passes_a_worth_that_lies_outside_the_markets_limits(side, worth, pricing):
    bidder = Bidder(Bid(side=side, worth=worth, pricing=pricing), limits=(30, 60))
    assert bidder.advisable(np.array([45.0])) == bidder.best(UNIFORM_0_TO_100.clip(30, 60)) == worth
