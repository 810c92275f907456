"""A clearing result moves the next forecast towards it."""

import numpy as np
import pytest

from tests.money.auctions import last_rounds
from tests.sites import values


@pytest.mark.parametrize("move", [10, -10])
def test_a_fifth_of_the_first_error_is_added_to_the_next_forecast_and_bid(tmp_path, move):
    # The naive forecast is the last price, so the move is its error.
    prices, bid = [300, 300 + move, 305], {"side": "buy"}
    on, off = (
        last_rounds(tmp_path, prices, 2, bid=bid, learner={"feedback": feedback})
        for feedback in (True, False)
    )
    taught, uncorrected = on["corrections"], values(off["forecasts"][1])[0]
    assert (taught[0]["residual"], taught[0]["correction"]) == pytest.approx((move, move / 5))
    assert on["forecasts"][1]["correction"] == pytest.approx(move / 5)
    assert values(on["forecasts"][1]) == pytest.approx(uncorrected + move / 5)
    with_it, without = (topics["bids"][1]["points"][0]["price"] for topics in (on, off))
    assert with_it == pytest.approx(without + move / 5)
    assert taught[1]["residual"] == pytest.approx(305 - uncorrected)


def test_the_naive_cost_is_that_of_repeating_the_last_price(tmp_path):
    prices = (300 + np.random.default_rng(0).normal(0, 10, 20)).round().tolist()
    topics = last_rounds(tmp_path, prices, 3, models=["adaptive"])
    assert {forecast["model"] for forecast in topics["forecasts"]} == {"adaptive"}
    naive_costs = [score["naive_cost"] for score in topics["scores"]]
    assert naive_costs == pytest.approx(abs(np.diff(prices[-4:])))
