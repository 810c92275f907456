import doctest
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
import torch
from pandas.testing import assert_frame_equal

from tests import sites
from tests.api.frames import frames, rows_of_table
from winnow import Forecaster
from winnow.api import forecaster as module
from winnow.config import settings_of
from winnow.forecaster.message import Request
from winnow.forecaster.predict import predict

READINGS, DRIVERS = frames(sites.wind_farm(sites.hours("2021-01-01", 30)))
GATE = pd.Timestamp("2021-01-25T09:00Z")


def farm(**more):
    return Forecaster(**sites.FARM | more)


@pytest.fixture(scope="module")
def expected():
    return farm().fit(READINGS, DRIVERS, at=GATE).predict(GATE)


def test_the_examples_in_its_docstrings_run():
    failed, tried = doctest.testmod(module)
    assert (failed, tried > 10) == (0, True)


def test_importing_winnow_loads_nothing_heavy():
    code = "import sys, winnow; sys.exit(bool({'numpy', 'pydantic'} & sys.modules.keys()))"
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0


def test_it_forecasts_the_next_day_well_and_leaves_torchs_threads_alone(expected):
    actual = READINGS.set_index("start").power_mw[expected.start].to_numpy()
    assert list(expected.start) == list(sites.hours("2021-01-26", 1))
    assert abs(expected.value - actual).mean() < 0.4 * abs(READINGS.power_mw.mean() - actual).mean()
    torch.set_num_threads(2)
    farm().fit(READINGS, DRIVERS)
    threads = torch.get_num_threads()
    torch.set_num_threads(1)
    assert threads == 2


def test_a_time_before_its_training_sees_nothing_of_what_came_later(expected):
    spoiled = READINGS.assign(power_mw=READINGS.power_mw.where(READINGS.start < GATE, 50))
    assert_frame_equal(farm().fit(spoiled, DRIVERS).predict(GATE), expected)


def test_a_look_ahead_changes_nothing(expected):
    forecaster = farm().fit(READINGS, DRIVERS, at=GATE)
    forecaster.predict(GATE + 3 * sites.DAY)
    assert_frame_equal(forecaster.predict(GATE), expected)


def test_without_a_time_it_takes_the_last_gate_that_the_weather_allows():
    table = farm().fit(READINGS[:-48], DRIVERS, at=GATE).predict()
    assert set(table.issued_at) == {pd.Timestamp("2021-01-29T09:00Z")}


@pytest.mark.parametrize(
    "reshape",
    [
        lambda rows: rows.sample(frac=1, random_state=0),
        lambda rows: pd.concat([rows, rows[-100:]]),
        lambda rows: rows.set_index("start" if "start" in rows else "time"),
        lambda rows: rows.convert_dtypes(),
        lambda rows: rows.astype(str),
        lambda rows: rows.drop(columns=["series", "source"], errors="ignore"),
        lambda rows: rows.assign(
            **{n: rows[n].dt.tz_convert("Asia/Kolkata") for n in ("start", "time") if n in rows}
        ),
    ],
)
def test_the_same_data_in_another_shape_gives_the_same_forecast(reshape, expected):
    table = farm(name="farm").fit(reshape(READINGS), reshape(DRIVERS), at=GATE).predict(GATE)
    assert_frame_equal(table, expected)


def test_a_mended_past_is_learnt_again_and_a_repeat_is_not(expected):
    spoiled = READINGS.assign(power_mw=READINGS.power_mw.where(READINGS.index % 3 > 0, 1))
    forecaster = farm().fit(spoiled[: 24 * 24], DRIVERS, at=GATE)
    before = forecaster.predict(GATE)
    assert_frame_equal(forecaster.update(spoiled[: 24 * 24]).predict(GATE), before)
    after = forecaster.update(READINGS[: 24 * 24]).predict(GATE)
    assert (
        abs(after.value - expected.value).mean() < 0.4 * abs(before.value - expected.value).mean()
    )


def test_readings_and_their_weather_may_come_in_two_calls():
    first = READINGS[: 24 * 20], DRIVERS[: 24 * 20]
    once = farm().fit(*first).update(READINGS[: 24 * 25], DRIVERS)
    twice = farm().fit(*first).update(READINGS[: 24 * 25]).update(None, DRIVERS)
    assert len(once.scores) == 3
    assert_frame_equal(twice.scores, once.scores)
    assert_frame_equal(twice.predict(GATE), once.predict(GATE))


def test_a_step_that_fails_stops_no_forecast(monkeypatch, caplog):
    monkeypatch.setattr("winnow.api.memory.settle", lambda *_: 1 / 0)
    table = farm().backtest(READINGS, DRIVERS, GATE, GATE + 3 * sites.DAY)
    assert (len(table), "settle/day_ahead/farm failed" in caplog.text) == (72, True)


def test_a_coming_round_is_forecast_and_without_one_it_says_so():
    today = pd.Timestamp.now("UTC").normalize()
    starts = pd.date_range(end=today + 7 * sites.DAY, periods=5, freq="14D")
    rounds = pd.DataFrame({"start": starts, "price": [10, 11, 12, 13, None]})
    tender = Forecaster(kind="auction", timezone="UTC")
    assert list(tender.fit(rounds, at=today).predict().start) == [starts[-1]]
    with pytest.raises(ValueError, match="no row for the next round"):
        tender.fit(rounds[:-1]).predict()


def test_a_pool_shares_drivers_that_name_no_source_and_has_a_capacity_each():
    half = READINGS.assign(series="half", power_mw=READINGS.power_mw / 2)
    forecaster = farm(series={"half": {"capacity_mw": 50}})
    forecaster.fit(pd.concat([READINGS, half]), DRIVERS.drop(columns="source"), at=GATE)
    table = forecaster.predict(GATE)
    values = table.pivot(index="start", columns="series", values="value")
    assert table.fallback.isna().all()
    np.testing.assert_allclose(2 * values["half"], values["farm"], atol=6)


def test_many_issue_times_in_one_call_give_what_each_gives_alone():
    data = farm().fit(READINGS, DRIVERS, at=GATE)._fitted()
    series = settings_of({"series": {"farm": sites.FARM}}).series["farm"]
    given = data.facts, data.memories[-1].state, data.pool, data.pool.kind.schedule.main_product
    requests = [Request(series, int(GATE.timestamp()) + 86400 * day) for day in range(3)]
    together = [one.message for one in predict(*given, requests)]
    assert together == [predict(*given, [request])[0].message for request in requests]
    assert len({message.points[0].value for message in together}) == 3


def test_an_announced_outage_and_the_next_hours_can_be_asked_for():
    day = sites.hours("2021-01-26", 1)
    notice = {"start": day[0], "end": day[12], "available_mw": 0, "reason": "maintenance"}
    availability = pd.DataFrame([notice | {"available_at": GATE - sites.DAY}])
    forecaster = farm(intraday_hours=2).fit(READINGS, DRIVERS, GATE, availability=availability)
    values = forecaster.predict(GATE).value
    assert (values[:12].max(), values[12:].max() > 1) == (0, True)
    assert [row[2] for row in rows_of_table(forecaster.predict(GATE, "intraday"))] == [
        GATE.timestamp(),
        GATE.timestamp() + 3600,
    ]


def test_a_few_impossible_rows_are_left_out_with_a_warning():
    spiked = READINGS.assign(power_mw=READINGS.power_mw.where(READINGS.index != 7, 900))
    with pytest.warns(UserWarning, match="1 of 720 rows .* row 7: 900 MW is above") as caught:
        farm().fit(spiked, DRIVERS)
    assert caught[0].filename == __file__


def naive(rows, column):
    return rows.assign(**{column: rows[column].dt.tz_localize(None)})


@pytest.mark.parametrize(
    ("mistake", "said"),
    [
        (lambda: farm(capacity=5), "no setting 'capacity'. Did you mean 'capacity_mw'"),
        (lambda: farm(capacity_mw=None), "^capacity_mw is required for a wind series"),
        (lambda: farm(kind="wnd"), "^kind should be one of wind"),
        (lambda: farm(limits=[0, 1]), "^limits does not apply to a wind series"),
        (lambda: farm(models=["forrest"]), "Did you mean 'forest'"),
        (lambda: farm().predict(), "Call `fit` first"),
        (lambda: farm().fit("scada.csv"), "readings should be a DataFrame, not str"),
        (lambda: farm().fit(READINGS[:0]), "no row with a figure in power_mw"),
        (lambda: farm().fit(naive(READINGS, "start")), "readings.start has no time zone.*localize"),
        (lambda: farm().fit(READINGS, naive(DRIVERS, "time")), "drivers.time has no time zone"),
        (lambda: farm().fit(READINGS, at="2021-01-25 09:00"), "^at has no time zone"),
        (lambda: farm().fit(READINGS, at="2020-01-25T09:00Z"), "No reading was known at"),
        (lambda: farm().fit(READINGS.rename(columns={"power_mw": "p"})), "no column 'power_mw'"),
        (lambda: farm().fit(READINGS.assign(turbine=1)), "has a column 'turbine', but takes"),
        (lambda: farm().fit(READINGS.assign(power_mw="n/a")), "power_mw should hold numbers"),
        (lambda: farm().fit(READINGS.assign(power_mw=np.inf)), "power_mw should hold numbers"),
        (lambda: farm().fit(READINGS, DRIVERS.assign(issued_at=None)), "no time or no issued_at"),
        (lambda: farm().fit(READINGS.assign(power_mw=5e4)), "capacity of 100 MW.*divide it"),
        (lambda: farm().fit(READINGS, DRIVERS.drop(columns="issued_at")), "when each value came"),
        (lambda: farm().fit(READINGS.set_index("start").rename_axis("end")), "no column 'start'"),
        (lambda: farm().fit(READINGS, DRIVERS.drop(columns="source").assign(series="b")), "'b'"),
        (lambda: farm().fit(READINGS, availability=READINGS), "when each was announced"),
        (lambda: farm().fit(READINGS, wether=DRIVERS), "no argument 'wether'"),
        (lambda: farm().fit(READINGS).update(READINGS.assign(series="x")), "has only farm"),
        (lambda: farm().fit(READINGS).predict(product="intraday"), "one of day_ahead"),
        (lambda: farm().backtest(READINGS, None, GATE, GATE), "start must be before end"),
        (lambda: Forecaster.load(__file__), "not a whole file of winnow's"),
    ],
)
def test_a_mistake_gets_an_error_that_says_what_to_do(mistake, said):
    with pytest.raises(ValueError, match=said):
        mistake()


def test_it_values_its_days_and_inputs_and_says_which_it_trains_on():
    readings, drivers = frames(sites.wind_farm(sites.hours("2021-01-01", 70)))
    is_cut = readings.index // 24 % 5 == 3
    readings["power_mw"] *= np.where(is_cut, 0.4, 1)
    keeping = farm().fit(readings, drivers)
    days = keeping.value_days()
    assert days.start.tolist() == readings.start[::24].tolist()
    assert days.kept.all()
    worst = days.nsmallest(8, "value")
    assert (set(worst.index % 5), set(worst.cause)) == ({3}, {"output_cut"})
    assert (
        "wind_speed"
        in keeping.value_inputs().query("what == 'input'").nlargest(1, "value").name.item()
    )
    pruning = farm(retention={"enabled": True}).fit(readings, drivers).value_days()
    assert set(pruning.reason[worst.index]) == {"low_value"}
    with pytest.raises(ValueError, match=r"has 30 days .* 60 are needed"):
        farm().fit(READINGS, DRIVERS).value_days()
