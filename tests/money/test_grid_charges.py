"""The grid operator's charge for a forecast, by hand."""

import numpy as np
import pytest

from tests.sites import FARM, hours, replayed, values, wind_farm

FEEDS = wind_farm(hours("2021-01-01", 6))
READINGS = {reading["start"][:19]: reading["power_mw"] for reading in FEEDS["generation"]}
MONEY = {"currency": "EUR", "revenue": 50, "over": 30, "under": 10}
RULES = {"accuracy": 0.99, "intraday_accuracy": 0.98, "hours": 2}


def scored(folder, product, start, end, **settings):
    """Each score of a 100 MW farm, with the accuracy of its forecast."""
    series = {"farm": FARM | {"models": ["naive"]} | settings}
    topics, found = replayed(folder, series, FEEDS, start, end), []
    forecasts = {forecast["id"]: forecast for forecast in topics["forecasts"]}
    for score in topics["scores"]:
        forecast = forecasts[score["forecast_id"]]
        error = values(forecast) - [READINGS[point["start"][:19]] for point in forecast["points"]]
        if score["product"] == product:
            found.append((score, 1 - np.sqrt(np.mean(error**2)) / 100))
    return found


@pytest.mark.parametrize(
    ("settings", "price"),
    [
        ({"grid": RULES, "money": MONEY}, 50),
        ({"grid": RULES | {"price": 80}, "money": MONEY}, 80),
        ({"grid": RULES}, None),
    ],
    ids=["at_the_revenue", "at_its_own_price", "without_a_price"],
)
def test_a_days_shortfall_is_charged_as_hours_at_capacity(tmp_path, settings, price):
    ((score, accuracy),) = scored(
        tmp_path, "day_ahead", "2021-01-03", "2021-01-05 06:00", **settings
    )
    mwh = (0.99 - accuracy) * 100 * 2
    assert (score["grid"]["accuracy"], score["grid"]["charged_mwh"]) == pytest.approx(
        (accuracy, mwh)
    )
    assert score["grid"]["charge"] == (price and pytest.approx(price * mwh))
    # From the gate at 09:00 to the next day's two midnights.
    assert [(band["from_hours"], band["to_hours"]) for band in score["horizons"]] == [(15, 39)]


def test_an_hourly_forecast_bears_a_24th_of_a_days_charge_even_across_midnight(tmp_path):
    settings = {"grid": RULES, "money": MONEY, "intraday_hours": 4}
    found = scored(tmp_path, "intraday", "2021-01-03 20:00", "2021-01-04 05:00", **settings)
    mwh = np.array([max(0.98 - accuracy, 0) * 100 * 2 / 24 for _, accuracy in found])
    assert (mwh > 0).sum() >= 3
    assert [score["grid"]["charged_mwh"] for score, _ in found] == pytest.approx(mwh)
    assert [score["grid"]["charge"] for score, _ in found] == pytest.approx(50 * mwh)
