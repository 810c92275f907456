"""The market's limits are not the bidder's, and every chance is the true one."""

import numpy as np
import pandas as pd
import pytest

from tests.guard import places
from tests.sites import values

FIRST, END = 55, 70


def run(folder, feeds=None, **settings):
    """The bids beside the prices that came, and the forecasts."""
    feeds = feeds or places.market()
    sent, topics = places.forecasts(folder, "spot", feeds, FIRST, END, **settings)
    bids = pd.DataFrame(point for message in topics["bids"] for point in message["points"])
    return bids.assign(cleared=np.ravel([places.truth(feeds, n) for n in sent])), sent.values()


def every_quantile(sent):
    return np.array([list(p["quantiles"].values()) for m in sent for p in m["points"]])


@pytest.fixture(scope="module")
def free(tmp_path_factory):
    return run(tmp_path_factory.mktemp("free"))


@pytest.mark.parametrize(("side", "limit"), [("buy", "cap"), ("sell", "floor")])
def test_a_bidders_limit_moves_no_forecast_and_its_bids_fill_as_promised(
    tmp_path, free, side, limit
):
    middle = round(free[0].cleared.median()) + 0.123
    bids, sent = run(tmp_path, bid={"side": side, limit: middle})
    assert [values(m).tolist() for m in sent] == [values(m).tolist() for m in free[1]]
    sign = 1 if side == "buy" else -1
    assert (sign * bids.price).max() == sign * middle
    filled = (sign * bids.price >= sign * bids.cleared).mean()
    assert filled < 0.55
    assert bids.fill_probability.mean() == pytest.approx(filled, abs=0.07)


def test_no_price_passes_worth_and_the_curve_stays_whole(tmp_path, free):
    worth = round(free[0].cleared.median())
    bids, _ = run(tmp_path, bid={"side": "buy", "worth": worth})
    assert bids.price.max() == worth
    assert bids.expected_profit.min() >= 0
    assert bids.fill_probability.mean() == pytest.approx(
        (bids.price >= bids.cleared).mean(), abs=0.07
    )
    assert min(curve[-1]["fill_probability"] for curve in bids.curve) >= 0.99


def test_limits_bound_the_forecast(tmp_path, free):
    low, high = np.quantile(free[0].cleared, [0.2, 0.8]).round().tolist()
    quantiles = every_quantile(run(tmp_path, limits=[low, high])[1])
    assert (quantiles.min(), quantiles.max()) == (low, high)


def test_a_floor_and_a_cap_at_which_prices_have_often_sat_bound_it_too(tmp_path):
    feeds = places.market()
    for result in feeds["market"]:
        result["price"] = min(max(result["price"], 35), 52)
    quantiles = every_quantile(run(tmp_path, feeds)[1])
    assert (quantiles.min(), quantiles.max()) == (35, 52)
