import numpy as np
import pandas as pd
import pytest

from tests.sites import replayed, values
from winnow.demo.auction import messages, simulate
from winnow.kinds.auction.sides import SIDES

AUCTION = {"kind": "auction", "timezone": "UTC", "bid": {"side": "sell"}}
CLOSES = pd.date_range("2018-01-25 15:00", periods=48, freq=pd.DateOffset(months=1), tz="UTC")


def run(folder, rounds, first, end, feed=None, **settings):
    """The messages about the rounds from `first` up to `end`."""
    span = (str(CLOSES[n].tz_localize(None) - pd.Timedelta(days=10)) for n in (first, end))
    feed = feed or messages("power", rounds)
    return replayed(folder, {"power": AUCTION | settings}, {"market": feed}, *span)


def test_a_round_is_forecast_when_announced_and_scored_and_corrected_when_it_clears(tmp_path):
    topics = run(tmp_path, simulate(CLOSES), 10, 11)
    (forecast,), (score,), (correction,) = (
        topics[t] for t in ("forecasts", "scores", "corrections")
    )
    assert (forecast["product"], forecast["issued_at"]) == ("next_round", "2018-11-18T15:00:00Z")
    assert forecast["fallback"] is None, "ten rounds are enough"
    (point,) = forecast["points"]
    assert point["start"] == score["issued_at"] == correction["issued_at"] == "2018-11-25T15:00:00Z"
    assert point["sell_min"] < point["value"] < point["buy_max"]
    assert topics["alerts"] == []


def test_it_beats_the_last_round_for_the_price_and_for_each_sides_bids(tmp_path):
    rounds = simulate(CLOSES, seed=1)
    points = pd.DataFrame(m["points"][0] for m in run(tmp_path, rounds, 20, 47)["forecasts"])
    for name in ("price", *SIDES):
        actual, ours = rounds[name].to_numpy(), points["value" if name == "price" else name]
        assert abs(ours - actual[20:47]).mean() < abs(np.diff(actual)[19:46]).mean()


def test_a_bid_with_a_habit_of_its_own_is_learnt_and_not_tied_to_the_price(tmp_path):
    rounds = simulate(CLOSES, shocks={}).assign(buy_max=500 + 3.0 * np.arange(len(CLOSES)))
    rounds["sell_max"] = rounds.sell_min - 30  # The feed has them the wrong way round.
    points = [m["points"][0] for m in run(tmp_path, rounds, 30, 33)["forecasts"]]
    # At its recent distance from the price it would lag by 7, and move with every forecast.
    assert [point["buy_max"] for point in points] == pytest.approx([590, 593, 596], abs=1.5)
    assert all(point["sell_min"] <= point["sell_max"] for point in points)


def test_a_bid_that_the_last_result_lacked_keeps_its_distance_and_the_limits(tmp_path):
    rounds = simulate(CLOSES, shocks={})
    rounds = rounds.assign(sell_min=rounds.price - 40, buy_max=rounds.price + 900)
    feed = messages("power", rounds)
    del feed[2 * 19 + 1]["sell_min"]
    (forecast,) = run(tmp_path, rounds, 20, 21, feed, limits=[0, 1000])["forecasts"]
    (point,) = forecast["points"]
    assert (point["sell_min"], point["buy_max"]) == pytest.approx((point["value"] - 40, 1000))


def test_feedback_shortens_the_recovery_from_a_shock(tmp_path):
    errors = {True: 0, False: 0}
    for seed in range(5):
        rounds = simulate(CLOSES, seed, shocks={20: -70}).drop(columns=list(SIDES))
        for feedback in errors:
            sent = run(tmp_path, rounds, 20, 24, learner={"feedback": feedback})["forecasts"]
            errors[feedback] += abs([values(m)[0] for m in sent] - rounds.price[20:24])[1:].sum()
    assert errors[True] < 0.8 * errors[False]


def test_a_monthly_auction_needs_no_announcement_and_may_trade_below_zero(tmp_path):
    rounds = simulate(CLOSES)
    feed = [
        {"series": "power", "start": start.isoformat(), "price": price - 450}
        for start, price in rounds.price.items()
    ]
    topics = run(tmp_path, rounds, 20, 22, feed, resolution="1mo")
    first = topics["forecasts"][0]
    assert (first["issued_at"], first["points"][0]["start"]) == (
        "2019-09-25T15:00:00Z",
        "2019-10-01T00:00:00Z",
    )
    assert values(first) == pytest.approx(rounds.price.iloc[21] - 450, abs=40)
    assert "buy_min" not in first["points"][0]
    assert [score["forecast_id"] for score in topics["scores"]] == [first["id"]]


@pytest.mark.parametrize(
    "switch",
    [{"forgetting": "linear"}, {"inertia": False}, {"scaling": False}, {"regularisation": False}],
)
def test_each_switch_changes_the_forecast(tmp_path, switch):
    on, off = (
        run(tmp_path, simulate(CLOSES), 30, 31, learner=rules, models=["adaptive"])
        for rules in ({}, switch)
    )
    assert len({one["forecasts"][0]["points"][0]["buy_min"] for one in (on, off)}) == 2
    assert values(on["forecasts"][0]) != values(off["forecasts"][0])


def test_advice_can_be_submitted_and_its_regret_is_scored(tmp_path):
    rounds, bid = (
        simulate(CLOSES).drop(columns=list(SIDES)),
        {"side": "buy", "tick": 2.5, "cap": 340, "quantity": 10, "worth": 500},
    )
    topics = run(tmp_path, rounds, 30, 40, bid=bid)
    for bids, score, price in zip(
        topics["bids"], topics["scores"], rounds.price[30:40], strict=True
    ):
        (point,) = bids["points"]
        curve = pd.DataFrame(point["curve"])
        assert (curve.price % 2.5 == 0).all()
        assert (
            curve.price.is_monotonic_increasing and curve.fill_probability.is_monotonic_increasing
        )
        assert point["price"] % 2.5 == 0 and point["price"] <= 340
        assert point["fill_probability"] >= 0.8 or point["price"] == 340
        assert (point["quantity"], point["best"]["price"]) == (10, 340)
        assert score["filled"] == (point["price"] >= price)
        missed = point["price"] < price <= 340
        assert score["regret"] == pytest.approx(10 * (500 - price) * missed)
