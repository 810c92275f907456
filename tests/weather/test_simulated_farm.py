"""A simulated farm with only its output and its coordinates, in a backtest and for tomorrow."""

import json
import time

import pandas as pd
import pytest

from tests import sites
from tests.processes import winnow
from tests.weather.places import (
    DAY,
    FARM,
    HOUR,
    last_days,
    settings_at,
    simulated_output,
    simulated_runs,
)
from winnow.batch.run import next_forecasts
from winnow.replay import store_of_files
from winnow.timeline.facts import Stream

JUNE = sites.hours("2026-06-01", 30)


def lines_of(path):
    return [json.loads(line) for line in path.read_text().splitlines()]


def forecast_at(folder, server, now_text, read_until=None, **weather):
    """What `winnow forecast` gives `now`, by default with readings up to then, and its fits."""
    now, fits = sites.at(now_text), []
    server.now, server.weather = lambda: now, simulated_runs
    times = pd.date_range(
        end=pd.Timestamp(read_until or now_text, tz="UTC") - sites.HOUR, periods=24 * 30, freq="h"
    )
    settings = settings_at(folder, server, feeds=simulated_output(times), **weather)
    (folder / "state").mkdir(exist_ok=True)

    def run_calls(calls):
        fits.extend(calls)
        return [call() for call in calls]

    (forecast,) = next_forecasts(settings, folder / "state", None, now, run_calls).messages
    return forecast, len(fits)


def test_output_and_coordinates_give_a_backtest_and_tomorrow(tmp_path, server):
    server.weather = simulated_runs
    settings_at(tmp_path, server, feeds=simulated_output(last_days(30)))
    told = winnow("replay", "winnow.toml", "--out", "out", cwd=tmp_path).stderr
    assert f"takes {len(server.asked)} calls" in told
    assert len(server.asked) <= 36
    scores = lines_of(tmp_path / "out/scores.jsonl")
    assert sum(s["cost"] for s in scores) < 0.4 * sum(s["naive_cost"] for s in scores)
    assert "Weather data by Open-Meteo.com" in (tmp_path / "out/report.html").read_text("utf-8")

    server.asked.clear()
    winnow("forecast", "winnow.toml", "--out", "next.jsonl", cwd=tmp_path)
    (forecast,) = lines_of(tmp_path / "next.jsonl")
    assert len(server.asked) <= 2
    assert forecast["fallback"] is None
    day_after_issue = pd.Timestamp(forecast["issued_at"]).normalize() + sites.DAY
    assert time.time() - pd.Timestamp(forecast["issued_at"]).timestamp() < HOUR
    truth = simulated_output(pd.date_range(day_after_issue, periods=24, freq="h"))["generation"]
    assert abs(sites.values(forecast) - [one["power_mw"] for one in truth]).mean() < 15


def test_a_backtest_sees_no_run_before_it_was_out(tmp_path, server):
    """The 00 run of the 25th comes out after that day's gate at 07:00, and before the next."""

    def forecasts(folder, wild_from):
        def weather(model, run, place, variable, times):
            is_wild = run >= wild_from and "speed" in variable
            return simulated_runs(model, run, place, variable, times + 9 * HOUR * is_wild)

        server.weather = weather
        series = {"farm": FARM | {"gate": "07:00", "intraday_hours": 1, "models": ["power_curve"]}}
        span = "2026-06-25 06:30", "2026-06-25 08:30"
        topics = sites.replayed(
            folder, series, simulated_output(JUNE), *span, weather=server.settings
        )
        return [(f["issued_at"][11:16], f["points"]) for f in topics["forecasts"]]

    usual = forecasts(tmp_path / "usual", sites.at("2027-01-01"))
    wild = forecasts(tmp_path / "wild", sites.at("2026-06-25"))
    assert [
        (when, ours == theirs) for (when, ours), (_, theirs) in zip(usual, wild, strict=True)
    ] == [
        ("07:00", True),
        ("07:00", True),
        ("08:00", False),
    ]


@pytest.mark.parametrize(
    ("intraday_hours", "runs"),
    [(0, ["03T00", "04T00", "04T18", "06T00"]), (4, ["03T00", "03T06", "03T12", "03T18"])],
)
def test_only_intraday_needs_every_run_and_an_earlier_one_stands_in(
    tmp_path, server, intraday_hours, runs
):
    server.missing = {sites.at("2026-06-05")}
    series = {"farm": FARM | {"intraday_hours": intraday_hours}}
    settings = settings_at(tmp_path, server, series, simulated_output(JUNE[: 24 * 7]))
    with store_of_files(settings) as store:
        facts = store.facts.read(Stream("weather", "farm"), 0, 1 << 32)
    starts = sorted(
        {start for start in facts.issued_at.tolist() if start >= sites.at("2026-06-03")}
    )
    assert starts[:4] == [sites.at(f"2026-06-{run}:00") for run in runs]
    assert facts.available_at.max() <= sites.at("2026-06-08")


def test_readings_from_before_the_archive_are_no_error(tmp_path, server, capsys):
    settings = settings_at(tmp_path, server, feeds=simulated_output(sites.hours("2024-03-05", 11)))
    with store_of_files(settings) as store:
        assert store.facts.last_runs() == {Stream("weather", "farm"): sites.at("2024-03-15")}
    assert server.runs_asked == ["2024-03-15T00:00", "2024-03-14T00:00"]
    assert "archive of ecmwf_ifs begins on 2024-03-14" in capsys.readouterr().err


def test_later_days_train_nothing_anew_and_outlast_a_silent_server(tmp_path, server, capsys):
    first, fits = forecast_at(tmp_path, server, "2026-07-01 15:00")
    assert (fits > 0, first.warnings, server.runs_asked[0]) == (True, [], "2026-07-01T06:00")

    # A newer run beside the same file, and then a file that has moved on by a day.
    later, fits = forecast_at(tmp_path, server, "2026-07-01 21:00", read_until="2026-07-01 15:00")
    assert (fits, later.issued_at.hour, later.points != first.points) == (0, 21, True)
    server.asked.clear()
    assert forecast_at(tmp_path, server, "2026-07-02 21:00")[1] == 0
    assert server.runs_asked == ["2026-07-02T12:00", "2026-07-02T00:00"]

    server.asked.clear()
    server.faults = ["silence"] * 9
    forecast, _ = forecast_at(tmp_path, server, "2026-07-03 10:00", timeout="1s")
    assert len(server.asked) <= 1
    assert (forecast.fallback, str(forecast.points[0].start.date())) == (None, "2026-07-04")
    (warning,) = forecast.warnings
    assert (warning.code, "no answer within 1 s" in warning.message) == ("feed_silent", True)
    assert "goes on with the weather that is kept" in capsys.readouterr().err


def test_files_that_end_in_the_past_are_forecast_at_their_last_gate(tmp_path, server):
    server.weather = simulated_runs
    settings = settings_at(tmp_path, server, feeds=simulated_output(JUNE[:-20]))
    now = sites.at("2026-06-30") + 40 * DAY
    results = next_forecasts(settings, tmp_path, None, now, lambda calls: [c() for c in calls])
    (forecast,) = results.messages
    assert (forecast.issued_at.isoformat(), forecast.fallback) == (
        "2026-06-30T09:00:00+00:00",
        None,
    )
    assert max(server.runs_asked) == "2026-06-30T00:00"
