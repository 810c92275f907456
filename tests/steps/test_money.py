"""Money counts what happened."""

import numpy as np
import pytest

from tests import sites
from tests.guard import places
from tests.sites import replayed, values
from winnow.config import load_settings
from winnow.forecaster.totals import counted_scores
from winnow.schemas.outputs import Score

MONEY = {"currency": "EUR", "revenue": 50, "over": 30, "under": 10}


def windiest_day(feeds):
    return max(range(55, 70), key=lambda n: places.truth(feeds, n).min())


def test_a_day_of_unannounced_outage_costs_what_it_cost(tmp_path):
    feeds = places.farm()
    n = windiest_day(feeds)
    for reading in feeds["generation"][places.hours_of(n, n + 1)]:
        reading["power_mw"] = 0
    sent, topics = places.forecasts(tmp_path, "farm", feeds, n, n + 3, money=MONEY, grid={})
    assert "no_output_in_wind" in [alert["code"] for alert in topics["alerts"]]
    score, promised_mwh = topics["scores"][0], values(sent[n]).sum()
    assert promised_mwh > 1000
    assert score["points"] == 24
    assert (score["cost"], score["revenue"]) == pytest.approx(np.array([30, -30]) * promised_mwh)
    assert score["grid"]["accuracy"] < 0.5


def test_the_naive_forecast_saves_nothing_against_itself(tmp_path):
    _, topics = places.forecasts(
        tmp_path, "farm", places.farm(), 55, 62, money=MONEY, models=["naive"]
    )
    assert len(topics["scores"]) == 5
    for score in topics["scores"]:
        assert score["cost"] == pytest.approx(score["naive_cost"])


def test_the_naive_cost_aims_at_the_same_quantile_as_the_value(tmp_path):
    def naive_cost(under):
        money = MONEY | {"over": 1000 - under, "under": under}
        scores = places.forecasts(tmp_path, "farm", places.farm(), 55, 62, money=money)[1]["scores"]
        return sum(score["naive_cost"] for score in scores)

    # A fixed forecast's cost is linear in the tariff, so the even one would be the mean.
    assert naive_cost(20) + naive_cost(980) < 0.5 * 2 * naive_cost(500)


def test_a_silent_turbine_is_flagged_and_the_others_are_scored_on_their_share(tmp_path):
    feeds = places.farm()
    whole, feeds["generation"] = feeds["generation"], []
    for hour, reading in enumerate(whole):
        turbines = range(3 if hour // 24 == 60 else 4)
        feeds["generation"] += [
            reading | {"part": n, "power_mw": reading["power_mw"] / 4} for n in turbines
        ]
    sent, topics = places.forecasts(tmp_path, "farm", feeds, 60, 63, parts=4, money=MONEY)
    score, produced = topics["scores"][0], 0.75 * places.truth({"": whole}, 60)
    assert score["mae"] == pytest.approx(abs(0.75 * values(sent[60]) - produced).mean())
    assert score["revenue"] == pytest.approx(50 * produced.sum() - score["cost"])
    assert "silent_turbine" in [alert["code"] for alert in topics["alerts"]]


def test_totals_leave_out_the_scores_from_before_money_was_set(tmp_path):
    def scores(**settings):
        series = {"farm": sites.FARM | settings}
        topics = replayed(tmp_path, series, places.farm(), "2021-02-20", "2021-02-24")
        return [Score.model_validate(score) for score in topics["scores"]]

    in_mwh, in_euros = scores(), scores(money=MONEY)
    series = load_settings(tmp_path / "winnow.toml").series["farm"]
    assert len(in_mwh) == len(in_euros) == 2
    assert counted_scores(series, reversed(in_mwh + in_euros), 30) == in_euros
