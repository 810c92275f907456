"""An implausible input counts as missing, and a real extreme gets through."""

import numpy as np
import pytest

from tests import sites
from tests.guard import places
from tests.guard.places import PLACES, codes, error, forecasts, spoil
from winnow.config import load_settings
from winnow.forecaster.state import State
from winnow.forecaster.training_rows import series_samples
from winnow.kinds.parts.products import DayAhead
from winnow.replay import store_of_files

FIRST, BAD, END = 59, range(60, 63), 66


@pytest.fixture(scope="module")
def clean(tmp_path_factory):
    runs = {}

    def run(name):
        if name not in runs:
            folder = tmp_path_factory.mktemp(name)
            runs[name] = forecasts(folder, name, PLACES[name][1](), FIRST, END)[0]
        return runs[name]

    return run


@pytest.mark.parametrize("name", PLACES)
def test_a_sound_feed_gives_no_warning(clean, name):
    assert not [message for message in clean(name).values() if "warnings" in message]


@pytest.mark.parametrize(
    ("name", "driver", "change"),
    [
        pytest.param("farm", "wind_speed_100m", lambda x: x * 3.6, id="km/h"),
        pytest.param("farm", "wind_speed_100m", lambda x: x * 1.94, id="knots"),
        pytest.param("farm", "wind_speed_100m", lambda x: x * 0, id="zero"),
        pytest.param("farm", "wind_speed_100m", lambda x: x * 0 + x[0], id="frozen"),
        pytest.param("plant", "shortwave_radiation", lambda x: x * 3.6, id="kJ"),
        pytest.param("plant", "shortwave_radiation", lambda x: x / 1000, id="kW/m2"),
        pytest.param("plant", "shortwave_radiation", lambda x: x * 0, id="dark"),
        pytest.param("plant", "shortwave_radiation", lambda x: np.roll(x, 8), id="sun at night"),
        pytest.param("town", "temperature_2m", lambda x: x * 3, id="partly impossible"),
        pytest.param("town", "temperature_2m", lambda x: np.roll(x, 12), id="half a day late"),
        pytest.param("spot", "demand", lambda x: x * 1000, id="kW"),
        pytest.param("spot", "wind", lambda x: x / 1000, id="GW"),
        pytest.param("spot", "wind", lambda x: -x, id="sign"),
    ],
)
def test_a_spoilt_input_is_as_a_missing_one_and_says_so(tmp_path, clean, name, driver, change):
    def run(change):
        feeds = spoil(PLACES[name][1](), BAD.start, BAD.stop, driver, change)
        return forecasts(tmp_path, name, feeds, FIRST, END)

    (sent, topics), (without, _) = run(change), run(None)
    assert [n for n in sent if codes(sent[n])] == list(BAD)
    for n in BAD:
        assert codes(sent[n]) == ["implausible_input"]
        assert driver in sent[n]["warnings"][0]["message"]
        assert codes(without[n])[0] == "missing_input"
    feeds, later = PLACES[name][1](), range(BAD.stop, END)
    assert error(sent, feeds, BAD) <= 1.1 * error(without, feeds, BAD)
    assert error(sent, feeds, later) <= 1.3 * error(clean(name), feeds, later)
    states = [alert["state"] for alert in topics["alerts"] if alert["code"] == "implausible_input"]
    assert states == ["firing", "resolved"]
    for bids, forecast in zip(topics["bids"], sent.values(), strict=False):
        assert bids.get("warnings") == forecast.get("warnings")


@pytest.mark.parametrize(("name", "driver"), [("town", "temperature_2m"), ("spot", "wind")])
def test_without_a_driver_the_band_widens_and_still_holds(tmp_path, clean, name, driver):
    feeds = spoil(PLACES[name][1](), BAD.start, BAD.stop, driver, None)
    sent, _ = forecasts(tmp_path, name, feeds, FIRST, BAD.stop)
    held = []
    for n in BAD:
        assert sent[n]["fallback"] is None
        assert sites.band_width(sent[n]) > 1.5 * sites.band_width(clean(name)[n])
        for point, actual in zip(sent[n]["points"], places.truth(feeds, n), strict=True):
            held.append(point["quantiles"]["0.1"] <= actual <= point["quantiles"]["0.9"])
    assert np.mean(held) >= 0.6


def test_another_height_stands_in_for_the_hubs(tmp_path, clean):
    feeds = spoil(places.farm(), BAD.start, BAD.stop, "wind_speed_100m", None)
    sent, _ = forecasts(tmp_path, "farm", feeds, FIRST, BAD.stop)
    assert [sent[n]["fallback"] for n in BAD] == [None] * 3
    assert error(sent, feeds, BAD) < 1.3 * error(clean("farm"), feeds, BAD)


def test_with_no_sound_wind_at_all_the_naive_forecast_is_the_last_resort(tmp_path):
    feeds = places.farm()
    for height in ("wind_speed_100m", "wind_speed_10m"):
        spoil(feeds, 60, 61, height, lambda x: x * 3.6)
    message = forecasts(tmp_path, "farm", feeds, 60, 61)[0][60]
    assert codes(message) == ["implausible_input"]
    assert message["fallback"].startswith("no weather")
    assert sites.band_width(message) > 50


def test_implausible_days_stay_out_of_training(tmp_path):
    spoilt, gap = (
        forecasts(tmp_path, "spot", spoil(places.market(), 30, 34, "demand", change), 60, 61)[0][60]
        for change in (lambda x: x * 1000, None)
    )
    assert sites.values(spoilt) == pytest.approx(sites.values(gap))


@pytest.mark.parametrize(
    ("name", "drivers", "factor"),
    [("spot", ["demand"], 1000), ("farm", ["wind_speed_100m", "wind_speed_10m"], 3.6)],
)
def test_a_fault_that_lasts_through_trainings_never_becomes_a_habit(
    tmp_path, name, drivers, factor
):
    feeds = PLACES[name][1]()
    for driver in drivers:
        spoil(feeds, 45, 65, driver, lambda x: x * factor)
    sent, _ = forecasts(tmp_path, name, feeds, 44, 68)
    assert [n for n in sent if codes(sent[n])] == list(range(45, 65))


def test_once_most_of_the_history_is_in_a_new_unit_the_models_learn_that_one(tmp_path):
    feeds = spoil(places.market(), 25, 75, "demand", lambda x: x * 1000)
    sent, _ = forecasts(tmp_path, "spot", feeds, 45, 62)
    assert (codes(sent[45]), codes(sent[61])) == (["implausible_input"], [])
    assert max(error(sent, feeds, [n]) for n in sent) < 12

    settings = load_settings(tmp_path / "winnow.toml")
    with store_of_files(settings) as store:
        early, before, after = (
            series_samples(
                store.facts, State(), settings.series["spot"], DayAhead(), sites.at(places.day(n))
            )[2]
            for n in (40, 45, 53)
        )
    assert (before.outdates(early), after.outdates(before)) == (False, True)


@pytest.mark.parametrize(("dullest", "expected"), [(0.0, []), (0.5, ["implausible_input"])])
def test_a_day_without_sunshine_is_sound_where_dull_days_are_common(tmp_path, dullest, expected):
    feeds = places.town()
    sun = 500 * np.sin((places.TIMES.hour.to_numpy() - 6) * np.pi / 12).clip(0)
    clear = dullest + np.random.default_rng(0).uniform(0.1, 1, 75) ** 3
    clear[60] = 0
    for run, watts in zip(feeds["weather"], sun * clear.repeat(24), strict=True):
        run["values"]["direct_radiation"] = round(watts, 1)
    assert codes(forecasts(tmp_path, "town", feeds, 60, 61)[0][60]) == expected


@pytest.mark.parametrize(
    ("prices", "warned"), [([9, 16, 20], [60]), ([300, 305, 298], [60, 61, 62])]
)
def test_a_daily_figure_that_moves_too_wildly_for_another_unit_is_let_in(tmp_path, prices, warned):
    feeds, gas = places.market(), 3 + 0.15 * places.wandering(5, 0.01)[::24]
    gas[60:63] = prices
    for row, price in zip(feeds["indicators"][::24], gas, strict=True):
        row["values"]["gas"] = price
    sent, _ = forecasts(tmp_path, "spot", feeds, 59, 63)
    assert [n for n in sent if "implausible_input" in codes(sent[n])] == warned


def swell(peak_day, height, days):
    """What a spell of extreme weather adds to each hour."""
    return height * np.exp(-(((np.arange(len(places.TIMES)) / 24 - peak_day) / days) ** 2))


def test_a_heat_wave_beyond_all_history_gets_through(tmp_path):
    feeds = places.town(heat_wave=swell(62, 17, 1.5))
    sent, _ = forecasts(tmp_path, "town", feeds, FIRST, 64)
    assert not [n for n in sent if "implausible_input" in codes(sent[n])]
    assert sites.values(sent[62]).mean() > sites.values(sent[FIRST]).mean() + 50


def test_a_storm_beyond_all_history_gets_through(tmp_path):
    sent, _ = forecasts(tmp_path, "farm", places.farm(storm=swell(61.5, 24, 0.5)), FIRST, 64)
    assert not [n for n in sent if codes(sent[n])]
    assert min(point["quantiles"]["0.1"] for point in sent[61]["points"][10:14]) == 0


def test_a_monthly_indicator_in_another_unit_is_set_aside(tmp_path):
    readings = sites.region("2015-01-01", "2021-12-01")
    index = 100 + np.arange(len(readings)) / 4 + np.random.default_rng(0).normal(size=len(readings))

    def last_forecast(factor):
        indicators = [
            {"source": "region", "time": row["start"], "issued_at": row["start"]}
            | {"values": {"industry": value * (factor if row is readings[-1] else 1)}}
            for row, value in zip(readings, index, strict=True)
        ]
        feeds, series = {"consumption": readings, "indicators": indicators}, sites.REGION
        topics = sites.replayed(tmp_path, {"region": series}, feeds, "2021-12-31", "2022-01-02")
        return topics["forecasts"][-1]

    sound, spoilt = last_forecast(1), last_forecast(1000)
    assert (codes(sound), codes(spoilt)) == ([], ["implausible_input"])
    assert sites.values(spoilt) == pytest.approx(sites.values(sound), rel=0.02)
