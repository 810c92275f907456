"""Chances and profits of bids, against the forecast's own quantiles and sums by hand."""

import numpy as np
import pytest

from tests.money.auctions import last_rounds

PRICES = [300, 310, 296, 304, 300, 280, 340]
LEVELS = [0.01, 0.05, 0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9, 0.95, 0.99]
SIDES = [("buy", 1), ("sell", -1)]


def advice(folder, **bid):
    """The bid for one round, and the quantiles of its clearing price at LEVELS."""
    topics = last_rounds(folder, PRICES[:5], 1, bid=bid, quantiles=LEVELS)
    quantiles = topics["forecasts"][0]["points"][0]["quantiles"]
    return topics["bids"][0]["points"][0], np.array(list(quantiles.values()))


@pytest.mark.parametrize(("side", "sign"), SIDES)
def test_a_bid_at_a_quantile_fills_as_often_as_its_level_says(tmp_path, side, sign):
    point, quantiles = advice(tmp_path, side=side, fill_probability=0.7)
    by_chance = quantiles[::sign]
    assert point["fill_probability"] == pytest.approx(0.7)
    assert point["price"] == pytest.approx(by_chance[LEVELS.index(0.7)])
    assert [on["price"] for on in point["curve"]] == pytest.approx(by_chance)
    assert [on["fill_probability"] for on in point["curve"]] == pytest.approx(LEVELS)


@pytest.mark.parametrize(("side", "sign"), SIDES)
def test_a_bid_that_its_worth_holds_back_has_the_chance_of_that_price(tmp_path, side, sign):
    point, quantiles = advice(tmp_path, side=side, worth=304 - 5 * sign)
    chance = np.interp(-5, sign * (quantiles[::sign] - 304), LEVELS)
    assert 0.1 < chance < 0.5
    for bid in (point, point["best"]):
        assert bid["price"] == 304 - 5 * sign
        assert bid["fill_probability"] == pytest.approx(chance, abs=0.015)


@pytest.mark.parametrize(("side", "sign"), SIDES)
def test_paying_as_bid_a_bid_expects_its_margin_times_its_chance(tmp_path, side, sign):
    worth = 304 + 30 * sign
    point, _ = advice(tmp_path, side=side, worth=worth, quantity=4, pricing="pay_as_bid")
    for bid in (point, point["best"], *point["curve"]):
        margin = 4 * sign * (worth - bid["price"])
        assert bid["expected_profit"] == pytest.approx(margin * bid["fill_probability"], abs=1e-3)
        assert bid["expected_profit"] <= point["best"]["expected_profit"] + 0.5


@pytest.mark.parametrize(
    ("bid", "filled", "profits", "regrets"),
    [
        ({"side": "buy", "worth": 350}, [1, 0], [280, 0], [0, 40]),
        ({"side": "sell", "worth": 270}, [0, 1], [0, 280], [40, 0]),
    ],
    ids=["buy", "sell"],
)
def test_a_filled_bid_earns_its_margin_and_a_missed_one_regrets_it(
    tmp_path, bid, filled, profits, regrets
):
    # Each bid is near the price before, and the rounds clear at 280 and 340.
    scores = last_rounds(tmp_path, PRICES, 2, bid=bid | {"quantity": 4})["scores"]
    assert [score["filled"] for score in scores] == filled
    assert [score["profit"] for score in scores] == pytest.approx(profits)
    assert [score["regret"] for score in scores] == pytest.approx(regrets)
    # At a uniform price, a bid of its true worth takes every trade that pays.
    assert [score["best_regret"] for score in scores] == [0, 0]
