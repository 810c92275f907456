"""Where output leaves the forecast for good, the forecast follows, says so, and returns."""

import numpy as np
import pytest

from tests import sites
from tests.guard import places
from tests.guard.places import PLACES, codes, forecasts, hours_of, truth


def at_level(name, factor, first, end):
    feeds = PLACES[name][1]()
    for reading in next(iter(feeds.values()))[hours_of(first, end)]:
        reading["power_mw"] *= factor
    return feeds


def level(sent, feeds, numbers):
    """The forecasts as a multiple of these readings."""
    forecast = np.sum([sites.values(sent[n]) for n in numbers])
    return forecast / np.sum([truth(feeds, n) for n in numbers])


@pytest.mark.parametrize(
    ("name", "factor", "grace"),
    [("farm", 0, 2), ("farm", 0.5, 4), ("town", 2, 2), ("town", 0.67, 2)],
)
def test_a_new_level_is_followed_within_days_and_left_as_quickly(tmp_path, name, factor, grace):
    first, end, usual = 55, 64, PLACES[name][1]()
    sent, topics = forecasts(tmp_path, name, at_level(name, factor, first, end), first, 72)
    assert codes(sent[first]) == []
    assert "level_change" in codes(sent[first + grace])
    assert level(sent, usual, range(first + grace, end)) == pytest.approx(factor, abs=0.13)
    assert level(sent, usual, range(end + grace, 72)) == pytest.approx(1, abs=0.1)
    alert = next(alert for alert in topics["alerts"] if alert["code"] == "level_change")
    assert alert["issued_at"] < places.day(first + grace)


def test_a_farm_that_stands_still_at_the_first_training_is_learnt_at_its_usual_level(tmp_path):
    sent, _ = forecasts(tmp_path, "farm", at_level("farm", 0, 50, 60), 58, 66)
    assert "stood still" in sent[58]["warnings"][0]["message"]
    assert {point["quantiles"]["0.5"] for point in sent[58]["points"]} == {0}
    assert level(sent, places.farm(), range(63, 66)) == pytest.approx(1, abs=0.1)


def test_a_standstill_at_the_last_reading_is_not_believed_for_weeks(tmp_path):
    feeds = at_level("farm", 0, 52, 55)
    feeds["generation"] = feeds["generation"][: 24 * 55]
    sent, _ = forecasts(tmp_path, "farm", feeds, 56, 74)
    assert level(sent, places.farm(), [56]) < 0.2
    assert level(sent, places.farm(), range(68, 74)) > 0.7


def test_an_announced_outage_is_no_change_of_level(tmp_path):
    span = {"start": places.day(55), "end": places.day(62), "available_at": places.day(50)}
    notice = {"series": "farm", "available_mw": 50, "reason": "maintenance"} | span
    feeds = at_level("farm", 0.5, 55, 62) | {"availability": [notice]}
    sent, _ = forecasts(tmp_path, "farm", feeds, 55, 65)
    assert not [n for n in sent if codes(sent[n])]


@pytest.mark.parametrize(("holidays", "warned"), [((54, 57), False), ((), True)])
def test_the_slump_of_a_holiday_season_is_no_new_level(tmp_path, holidays, warned):
    feeds, dates = at_level("town", 0.76, 54, 62), [places.day(n) for n in holidays]
    sent, _ = forecasts(tmp_path, "town", feeds, 54, 68, holidays=dates)
    assert any("level_change" in codes(message) for message in sent.values()) == warned


def test_a_price_spike_of_some_hours_is_no_new_level(tmp_path):
    feeds = places.market()
    for result in feeds["market"][24 * 60 + 16 : 24 * 60 + 21]:
        result["price"] = 3000
    sent, topics = forecasts(tmp_path, "spot", feeds, 60, 65)
    assert not [n for n in sent if codes(sent[n])]
    assert topics["scores"][0]["mae"] > 500


def test_a_standstill_is_likely_over_once_an_input_that_froze_with_it_moves_again(tmp_path):
    feeds = places.spoil(at_level("farm", 0, 55, 60), 55, 60, "wind_speed_10m", lambda x: 0 * x)
    sent, _ = forecasts(tmp_path, "farm", feeds, 59, 61)
    assert level(sent, places.farm(), [59]) < 0.15
    assert level(sent, places.farm(), [60]) > 0.6


@pytest.mark.parametrize(
    "change",
    [
        pytest.param(lambda mw, hour: mw - 700, id="it now exports"),
        pytest.param(lambda mw, hour: mw - 450 * (8 <= hour < 17), id="solar by day"),
    ],
)
def test_a_change_that_is_no_multiple_is_no_level_but_widens_the_band(tmp_path, change):
    feeds = places.town()
    for hour, reading in enumerate(feeds["load"][hours_of(55, 75)]):
        reading["power_mw"] = change(reading["power_mw"], hour % 24)
    sent, _ = forecasts(tmp_path, "town", feeds, 55, 65)
    assert {code for message in sent.values() for code in codes(message)} == {"large_errors"}
    assert codes(sent[58]) == ["large_errors"]
    assert sites.band_width(sent[58]) > 5 * sites.band_width(sent[55])
    assert max(sites.values(message).max() for message in sent.values()) < 700


def test_prices_that_fall_to_about_0_have_not_stood_still(tmp_path):
    feeds = places.market()
    for result in feeds["market"][hours_of(45, 75)]:
        result["price"] -= 44
    sent, _ = forecasts(tmp_path, "spot", feeds, 52, 60)
    assert not [n for n in sent if "level_change" in codes(sent[n])]
    assert places.error(sent, feeds, sent) < 4
