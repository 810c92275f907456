import numpy as np
import pandas as pd
import pytest

import winnow
from tests import sites
from tests.sites import replayed, values
from winnow.config import load_settings
from winnow.kinds.load.weeks import WeeksAhead
from winnow.schemas.errors import UserError
from winnow.schemas.outputs import Forecast
from winnow.timeline.calendars import Calendar
from winnow.views.next_forecasts import table_lines
from winnow.views.selection import Selection, entries_of

TIMES = pd.date_range("2022-06-01", "2024-07-31", freq="h", tz="Asia/Shanghai")
TOWN = sites.TOWN | {"timezone": "Asia/Shanghai", "calendar": "CN", "models": ["regression"]}
TOWN |= {"retention": {"enabled": False}, "weeks_ahead": 2}
FESTIVALS = pd.DatetimeIndex(["2023-01-24", "2024-02-13"], tz=TIMES.tz)
GATE = pd.Timestamp("2024-01-08 09:00", tz=TIMES.tz)


@pytest.fixture(scope="module")
def load():
    """It grows by a tenth a year, peaks in summer, and falls by 40% at the Spring Festival."""
    days = (TIMES.tz_localize(None) - pd.Timestamp(0)).days.to_numpy()
    mw = 500 - 80 * np.cos(TIMES.hour * np.pi / 12) - 60 * Calendar("CN").is_day_off(days)
    mw *= (1 - 0.2 * np.cos(2 * np.pi * TIMES.day_of_year / 365)) * 1.1 ** ((days - days[0]) / 365)
    for middle in FESTIVALS:
        mw *= 1 - 0.4 * np.exp(-(((TIMES - middle) / (6 * sites.DAY)) ** 2))
    weather = np.random.default_rng(0).normal(0, 0.03, days[-1] - days[0] + 1)
    return pd.Series(mw * (1 + weather[days - days[0]]), TIMES)


def forecast(load, weeks=26):
    town = winnow.Forecaster(**TOWN | {"weeks_ahead": weeks, "models": ["regression", "climate"]})
    town.fit(load.rename_axis("start").rename("power_mw").reset_index(), at=GATE)
    return town.predict(GATE, "weeks_ahead").set_index("start")


@pytest.fixture(scope="module")
def table(load):
    return forecast(load)


def test_half_a_year_follows_the_season_the_growth_and_a_festival_that_moves(load, table):
    assert [str(time)[:16] for time in table.index[[0, -1]]] == [
        "2024-01-10 00:00",
        "2024-07-08 23:00",
    ]
    errors = abs(table.value / load[table.index] - 1)
    # The daily noise alone gives 2.4%. Without the growth it would be 9%, and the season 25%.
    assert errors.mean() < 0.045
    # By last year's dates, the festival's week would be 50% too high.
    assert errors["2024-02-10":"2024-02-16"].mean() < 0.12
    held = load[table.index].between(table["q0.1"], table["q0.9"])
    assert 0.7 < held.mean() < 0.97


def test_nothing_after_the_gate_is_read(load, table):
    assert forecast(load.where(TIMES < GATE, 3 * load)).equals(table)


def test_a_new_customer_is_carried_forward_and_not_expected_again(load):
    load = load.where(GATE - 130 * sites.DAY > TIMES, 1.4 * load)
    table = forecast(load, weeks=53)
    # From September on, last year's days had the customer too. It has grown by a tenth since.
    assert (table.value / load).mean() == pytest.approx(1, abs=0.04)
    autumn = table.value["2024-10":"2024-12"].mean() / load["2023-10":"2023-12"].mean()
    assert autumn == pytest.approx(1.1, abs=0.05)


def test_a_young_load_says_that_it_has_no_earlier_year(load):
    young = forecast(load["2023-11-01":])
    assert set(young.fallback) == {"no earlier year for 4344 of 4344 intervals"}
    width = (young["q0.9"] - young["q0.1"]).to_numpy()
    assert width[-24:].mean() > 1.5 * width[:24].mean()


def test_it_comes_on_mondays_is_scored_misses_no_weather_and_spares_the_next_day(tmp_path, load):
    load = load["2022-12-01":"2024-01-24"]
    readings = [{"series": "a", "start": t.isoformat(), "power_mw": mw} for t, mw in load.items()]
    weather = [
        {
            "source": "a",
            "issued_at": (time.normalize() - sites.DAY).isoformat(),
            "time": time.isoformat(),
            "values": {"temperature_2m": 10 + np.sin(number) + 40 * (time > GATE + sites.DAY)},
        }
        for number, time in enumerate(load["2023-12-10":].index)
    ]
    feeds, town = {"load": readings, "weather": weather}, TOWN | {"weeks_ahead": 1}
    topics = replayed(tmp_path, {"a": town}, feeds, "2024-01-08", "2024-01-16")
    long = [one for one in topics["forecasts"] if one["product"] == "weeks_ahead"]
    assert [one["issued_at"] for one in long] == ["2024-01-08T01:00:00Z", "2024-01-15T01:00:00Z"]
    assert [(one.get("warnings"), one["fallback"], len(one["peaks"])) for one in long] == [
        (None, None, 6)
    ] * 2
    # The weather turns implausible after the first gate. Only the next day is the worse for it.
    assert "implausible_input" in {alert["code"] for alert in topics["alerts"]}
    assert long[0]["id"] in {score["forecast_id"] for score in topics["scores"]}
    plain = replayed(tmp_path, {"a": town | {"weeks_ahead": 0}}, feeds, "2024-01-08", "2024-01-09")
    assert plain["forecasts"][0] in topics["forecasts"]


def test_the_terminal_has_a_row_for_each_day(tmp_path, load):
    rows = load["2023-12-01":"2024-01-08"].items()
    feeds = {"load": [{"series": "a", "start": t.isoformat(), "power_mw": mw} for t, mw in rows]}
    series = {"a": TOWN | {"models": ["naive"]}}
    sent = replayed(tmp_path, series, feeds, "2024-01-08", "2024-01-09")["forecasts"]
    (long,) = (one for one in sent if one["product"] == "weeks_ahead")
    wanted = Selection(load_settings(tmp_path / "winnow.toml").series)
    lines = list(table_lines(entries_of([Forecast(**long)], [], wanted)))
    first = values(long)[:24]
    assert len(lines) == 3 + 13 + 1
    assert lines[3].split() == [
        "2024-01-10",
        f"{first.mean():.2f}",
        f"{first.max():.2f}",
        f"{first.argmax():02}:00",
    ]


def test_beyond_a_quarter_it_comes_on_each_months_first_monday(tmp_path):
    config = sites.write_site(tmp_path, {"a": TOWN | {"weeks_ahead": 14}})
    series, product = load_settings(config).series["a"], WeeksAhead()
    assert product.next_gate(series, sites.at("2024-04-01 01:00")) == sites.at("2024-05-06 01:00")
    assert product.oldest_open_gate(series, sites.at("2024-05-05")) == sites.at("2024-04-01 01:00")


@pytest.mark.parametrize(
    ("settings", "words"),
    [
        ({"weeks_ahead": 1, "days_ahead": 7}, "should reach beyond days_ahead, which is 7"),
        ({"weeks_ahead": 53, "resolution": "5min"}, "can be at most 18 with 3 quantiles"),
        ({"kind": "price"}, "does not apply to a price series"),
    ],
)
def test_settings_that_cannot_work_are_refused(tmp_path, settings, words):
    series = {"kind": "load", "timezone": "UTC", "resolution": "1h", "weeks_ahead": 2} | settings
    with pytest.raises(UserError, match=f"series.a.weeks_ahead.*{words}"):
        load_settings(sites.write_site(tmp_path, {"a": series}))
