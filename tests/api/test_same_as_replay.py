"""The Forecaster is the service's own code, so it gives the service's own figures."""

import pandas as pd
import pytest
from pandas.testing import assert_frame_equal

from tests import sites
from tests.api.frames import frames, rows_of_messages, rows_of_table
from winnow import Forecaster
from winnow.demo import auction

HOURS = sites.hours("2021-01-01", 70)
WEEKS = pd.date_range("2020", "2021-03-10", freq="W", tz="UTC")
DAYS = "2021-03-05 06:00", "2021-03-09 12:00"


def two_farms():
    one, other = sites.wind_farm(HOURS, "a"), sites.wind_farm(HOURS, "b", seed=1)
    return {topic: one[topic] + other[topic] for topic in one}


CASES = {
    "wind": lambda: (sites.FARM | {"retention": {}}, sites.wind_farm(HOURS), *DAYS),
    "wind in a pool": lambda: (sites.FARM | {"pool": "p"}, two_farms(), *DAYS),
    "load": lambda: (sites.TOWN | {"models": ["regression"]}, sites.town(HOURS), *DAYS),
    "price": lambda: (sites.MARKET | {"models": ["ridge"]}, sites.spot_market(HOURS), *DAYS),
    "auction": lambda: (
        {"kind": "auction", "timezone": "UTC"},
        {"market": list(auction.messages("tender", auction.simulate(WEEKS, shocks={})))},
        "2021-02-01",
        "2021-03-01",
    ),
    "consumption": lambda: (
        sites.REGION | {"models": ["pooled", "holt_winters"]},
        {"consumption": sites.region("2015", "2021-02")},
        "2020-10-15",
        "2021-02-15",
    ),
    "investment": lambda: (
        sites.CITY | {"pool": "cities", "models": ["pooled"]},
        sites.cities("abc", range(2008, 2021)),
        "2018-06",
        "2021-06",
    ),
}


@pytest.fixture(scope="module", params=CASES)
def case(request, tmp_path_factory):
    settings, feeds, start, end = CASES[request.param]()
    readings, drivers = frames(feeds)
    series = dict.fromkeys(readings.series, settings)
    topics = sites.replayed(tmp_path_factory.mktemp("site"), series, feeds, start, end)
    return settings, readings, drivers, *(pd.Timestamp(t, tz="UTC") for t in (start, end)), topics


def test_a_backtest_gives_what_replay_gives(case):
    settings, readings, drivers, start, end, topics = case
    table = Forecaster(**settings).backtest(readings, drivers, start, end)
    assert table.issued_at.nunique() >= 3
    assert table.fallback.isna().all()
    assert rows_of_table(table) == rows_of_messages(topics["forecasts"])
    bids = [point["price"] for advice in topics["bids"] for point in advice["points"]]
    assert list(table.get("bid", [])) == bids


def test_so_do_updates_one_gate_at_a_time_with_a_save_and_a_load_between(case, tmp_path):
    settings, readings, drivers, start, _, topics = case

    def known(rows, column, at):
        return (
            None
            if rows is None
            else rows[rows.get("available_at", rows[column]).fillna(rows[column]) <= at]
        )

    def data(at):
        return known(readings, "start", at + sites.DAY), known(drivers, "issued_at", at)

    forecaster, found = Forecaster(**settings).fit(*data(start), at=start), []
    loaded = forecaster
    for gate in sorted({pd.Timestamp(m["issued_at"]) for m in topics["forecasts"]}):
        loaded.save(tmp_path / "saved")
        loaded = Forecaster.load(tmp_path / "saved")
        table = forecaster.update(*data(gate)).predict(gate)
        assert_frame_equal(loaded.update(*data(gate)).predict(gate), table, check_exact=True)
        found += rows_of_table(table)
    assert sorted(found) == rows_of_messages(topics["forecasts"])
    assert len(forecaster.scores) or settings["kind"] == "consumption"
