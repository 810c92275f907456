"""How the connector treats the server: its limits, its failures and the key."""

import logging
import sqlite3
import traceback
from contextlib import closing

import pytest

from tests.weather.places import DAY, FARM, HOUR, printed, runs_in, settings_at
from winnow.schemas.errors import UserError
from winnow.schemas.settings import Weather
from winnow.weather.allowance import FREE_LIMITS, Allowance
from winnow.weather.answers import Request
from winnow.weather.client import address

ONE_RUN, ONE_DAY = ("2026-06-01", "2026-06-01 01:00"), ("2026-06-01", "2026-06-02")
KEY = "k3y/that+must-stay-secret"


@pytest.mark.parametrize(
    ("fault", "least_wait"),
    [
        ((429, "Minutely API request limit exceeded. Please try again in one minute.", {}), 60),
        ((429, "Too many concurrent requests", {"Retry-After": 7}), 7),
        ((503, "The service is overloaded", {}), 0.5),
        ("silence", 0.5),
        ("drip", 0.5),
        ("cut", 0.5),
        ("half", 0.5),
    ],
)
def test_a_passing_failure_is_waited_out(tmp_path, server, waits, fault, least_wait):
    server.faults = [fault]
    timeout = "1s" if fault in ("silence", "drip") else "1min"
    assert len(printed(settings_at(tmp_path, server, timeout=timeout), *ONE_RUN)) == 96
    assert len(server.asked) == 2
    assert sum(waits) == pytest.approx(least_wait, abs=0.1)


def test_it_gives_up_and_later_goes_on_where_it_stopped(tmp_path, server, waits):
    settings, server.faults = settings_at(tmp_path, server), [None, None, *["half"] * 5]
    with pytest.raises(UserError, match=r"127\.0\.0\.1 gave an answer that is cut short"):
        printed(settings, *ONE_DAY)
    assert waits == [0.5, 1, 2, 4]
    server.asked.clear()
    assert len(runs_in(printed(settings, *ONE_DAY))) == 4
    assert server.runs_asked == ["2026-06-01T06:00", "2026-06-01T00:00"]
    server.paths.clear()
    assert len(runs_in(printed(settings, *ONE_DAY))) == 4
    assert server.paths == []


def test_a_long_pause_that_the_server_asks_for_outlives_the_command(tmp_path, server, waits):
    server.faults = [(429, "Daily API request limit exceeded.", {"Retry-After": 5 * HOUR})]
    for reason in ("Daily API request limit", "allows no more calls until"):
        with pytest.raises(UserError, match=reason):
            printed(settings_at(tmp_path, server), *ONE_RUN)
    assert (len(server.asked), waits) == (1, [])


@pytest.mark.parametrize("change", [{"longitude": 7.9}, {"days_ahead": 2}])
def test_what_is_kept_is_not_taken_for_another_place_or_depth(tmp_path, server, change):
    printed(settings_at(tmp_path, server), *ONE_RUN)
    assert len(printed(settings_at(tmp_path, server, {"renamed": FARM}), *ONE_RUN)) == 96
    assert len(server.asked) == 1
    printed(settings_at(tmp_path, server, {"farm": FARM | change}), *ONE_RUN)
    assert len(server.asked) == 2


def test_a_damaged_cache_is_named_and_done_without(tmp_path, server, capsys):
    (tmp_path / "weather.cache").mkdir()
    (tmp_path / "weather.cache/runs.db").write_text("no database " * 100)
    assert len(printed(settings_at(tmp_path, server), *ONE_RUN)) == 96
    assert "runs.db (file is not a database)" in capsys.readouterr().err


def test_a_damaged_run_is_never_read_as_weather(tmp_path, server):
    printed(settings := settings_at(tmp_path, server), *ONE_RUN)
    with closing(sqlite3.connect(tmp_path / "weather.cache/runs.db")) as database, database:
        database.execute("UPDATE runs SET body = substr(body, 1, 20)")
    with pytest.raises(UserError, match=r"weather\.cache.* Delete it"):
        printed(settings, *ONE_RUN)


def test_a_long_backfill_is_announced_and_keeps_to_the_minute(tmp_path, server, waits, capsys):
    fleet = {f"farm{n}": FARM | {"latitude": n} for n in range(26)}
    server.weather = lambda model, run, place, variable, times: None
    printed(settings_at(tmp_path, server, fleet), "2026-06-01", "2026-06-07")
    assert "24 weather runs takes 624 calls" in capsys.readouterr().err
    assert len(server.asked) == 24
    assert len(waits) == 1
    assert 0 < waits[0] <= 60


def test_no_span_ever_holds_more_calls_than_its_limit_across_restarts(tmp_path):
    now, made = 0.0, []
    while now < 1.5 * DAY:
        allowance = Allowance(tmp_path / "calls.db", "server", FREE_LIMITS, print)
        while wait := allowance.take(250, now):
            now += wait
        allowance.close()
        made.append(now)
    for span, most in ((60, 500), (HOUR, 5000), (DAY, 10_000)):
        assert max(250 * sum(at <= t < at + span for t in made) for at in made) == most


@pytest.mark.parametrize(
    ("places", "variables", "days", "calls"), [(1, 15, 14, 1.5), (1, 15, 28, 3), (3, 6, 4, 3)]
)
def test_calls_are_weighted_as_the_price_list_says(places, variables, days, calls):
    assert Request("", 0, ((0, 0),) * places, ("",) * variables, 24 * days).calls == calls


def test_the_key_is_sent_and_never_shown(tmp_path, server, waits, monkeypatch, caplog, capsys):
    monkeypatch.setenv("WINNOW_WEATHER__API_KEY", KEY + "\n")
    caplog.set_level(logging.DEBUG)
    settings, server.key = settings_at(tmp_path, server), KEY
    shown = [repr(settings), str(printed(settings, *ONE_RUN))]
    for faults in (["cut"] * 5, [(403, f"The key {KEY} is over quota", {})]):
        server.faults = faults
        with pytest.raises(UserError) as raised:
            printed(settings, *ONE_DAY)
        shown += traceback.format_exception(raised.value)
    shown += [path.read_text("latin-1") for path in (tmp_path / "weather.cache").iterdir()]
    assert "HTTP Request: GET http://127.0.0.1" in caplog.text
    assert "must-stay-secret" not in "".join([*shown, caplog.text, *capsys.readouterr()])


@pytest.mark.parametrize(
    ("weather", "fault", "cure"),
    [
        ({"models": ["ecmwf_isf"]}, None, "no model 'ecmwf_isf'.* Did you mean 'ecmwf_ifs'"),
        ({"api_key": "wrong"}, None, "key is invalid.* Check WINNOW_WEATHER__API_KEY"),
        ({}, (403, "Requires the API Professional or Enterprise plan", {}), "Professional plan:"),
    ],
)
def test_a_refusal_names_its_cure_and_is_not_tried_again(tmp_path, server, weather, fault, cure):
    server.key, server.faults = "right" if "api_key" in weather else None, [fault]
    with pytest.raises(UserError, match=cure):
        printed(settings_at(tmp_path, server, **weather), *ONE_DAY)
    assert len(server.asked) == 1


def test_a_key_leads_to_the_paid_hosts():
    assert address(Weather(), "single-runs-api") == "https://single-runs-api.open-meteo.com"
    assert address(Weather(api_key=KEY), "api") == "https://customer-api.open-meteo.com"
    assert address(Weather(api_key=KEY, url="http://[::1]:80/"), "api") == "http://[::1]:80"
