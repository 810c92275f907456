from itertools import pairwise

import pandas as pd
import pytest

from winnow.demo import scenario
from winnow.demo.live.feed import news
from winnow.demo.live.timetable import between, looping_year, timetable

BEGAN = pd.Timestamp("2028-02-29T10:30Z")


@pytest.fixture(scope="module")
def messages():
    return timetable(BEGAN)


def last_start(rows, series):
    return rows[rows.series == series].start.max()


def test_each_history_ends_with_what_has_come_out_by_now(messages):
    past = between(messages, None, BEGAN)
    rounds = past["market"][past["market"].series == "simulated_auction"]
    assert last_start(past["generation"], "la_haute_borne") == pd.Timestamp("2028-02-29T09:00Z")
    assert last_start(past["market"], "simulated_imbalance") == pd.Timestamp("2028-02-29T08:00Z")
    # It is 11:30 in Paris, so tomorrow's weather is out, and its prices are not.
    assert past["weather"].time.max() == pd.Timestamp("2028-03-01T23:30+01:00")
    assert last_start(past["market"], "simulated_market") == pd.Timestamp("2028-02-29T23:00+01:00")
    assert past["consumption"].start.max() == pd.Timestamp("2028-01-01T00:00+01:00")
    assert past["investment"].start.max() == pd.Timestamp("2027-01-01T00:00+01:00")
    assert rounds.dropna(subset="price").start.max() == pd.Timestamp("2028-02-20T00:00+01:00")
    assert rounds.start.max() == pd.Timestamp("2028-03-20T00:00+01:00")


def test_the_farm_keeps_its_date_and_hour(messages):
    rows, sample = messages["generation"], scenario.sample()
    power = rows[rows.series == "la_haute_borne"].set_index("start").power_mw
    assert power["2028-07-14"].tolist() == sample.power_mw["2015-07-14"].tolist()
    assert power["2028-02-29"].tolist() == power["2028-02-28"].tolist()


def test_the_samples_year_ends_within_a_degree_and_two_metres_a_second_of_its_start():
    year = looping_year()
    step = (year.iloc[0] - year.iloc[-1]).abs()
    assert step.temperature_2m < 1 and step.wind_u_100m < 2 and step.wind_v_100m < 2


def test_the_feed_sends_each_reading_once_and_a_new_run_each_time(messages):
    times = pd.date_range(BEGAN, periods=5, freq="20min")
    sent = [news(messages, after, now) for after, now in pairwise(times)]
    assert [one["load"].start.tolist() if "load" in one else [] for one in sent] == [
        [],
        [pd.Timestamp("2028-02-29T10:00Z")],
        [],
        [],
    ]
    assert [set(one["weather"].issued_at) for one in sent] == [{now} for now in times[1:]]
