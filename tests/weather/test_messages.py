"""What `winnow weather` makes of the server's answers."""

import numpy as np
import pytest

from tests import sites
from tests.weather.places import FARM, HOUR, printed, runs_in, settings_at
from tests.weather.server import Refusal
from winnow.kinds.registry import KINDS
from winnow.schemas.errors import UserError
from winnow.schemas.inputs import Driver

ONE_RUN = "2026-06-01", "2026-06-01 01:00"
TOWN = sites.TOWN | {"latitude": 52.5, "longitude": 13.4}


@pytest.mark.parametrize("unit", ["ms", "kmh", "mph", "kn"])
def test_wind_is_in_metres_a_second_whatever_the_answer_is_in(tmp_path, server, unit):
    server.wind_unit = unit
    messages = printed(settings_at(tmp_path, server), *ONE_RUN)
    assert len([Driver(**message) for message in messages]) == 96
    assert messages[5] | {"values": None} == {
        "source": "farm",
        "issued_at": "2026-06-01T00:00:00Z",
        "time": "2026-06-01T05:00:00Z",
        "values": None,
        "available_at": "2026-06-01T08:00:00Z",
    }
    assert messages[5]["values"]["wind_speed_100m"] == pytest.approx(10, abs=0.01)


def test_a_unit_that_is_not_known_is_refused(tmp_path, server, monkeypatch):
    monkeypatch.setattr("tests.weather.server._SPEEDS", {"ms": ("Bft", 0.5)})
    with pytest.raises(UserError, match=r"wind_speed_100m in 'Bft'"):
        printed(settings_at(tmp_path, server), *ONE_RUN)


def test_a_null_is_missing_and_a_zero_is_not(tmp_path, server):
    def weather(model, run, place, variable, times):
        hour = (times - run) // HOUR
        gaps = (hour > 3) | ((hour == 1) & (variable == "wind_speed_100m"))
        return None if variable == "surface_pressure" else np.where(gaps, np.nan, 0)

    server.weather = weather
    values = [message["values"] for message in printed(settings_at(tmp_path, server), *ONE_RUN)]
    assert [one.get("wind_speed_100m") for one in values] == [0, None, 0, 0]
    assert [len(one) for one in values] == [5, 4, 5, 5]


def test_radiation_is_given_at_the_instant_that_it_holds_for(tmp_path, server):
    server.weather = lambda model, run, place, variable, times: (times - run) / 600
    messages = printed(settings_at(tmp_path, server, {"town": TOWN}), *ONE_RUN)
    for name, count in (("shortwave_radiation", 95), ("temperature_2m", 96)):
        own = [message for message in messages if name in message["values"]]
        truth = [(sites.at(one["time"][:-1]) - sites.at(ONE_RUN[0])) / 600 for one in own]
        assert len(own) == count
        assert [one["values"][name] for one in own] == pytest.approx(truth)


def test_a_kind_gets_the_variables_that_it_names(tmp_path, server, monkeypatch):
    names = ("direct_radiation", "diffuse_radiation", "precipitation", "cloud_cover", "snow_depth")
    monkeypatch.setattr(type(KINDS["load"]), "weather", names)
    messages = printed(settings_at(tmp_path, server, {"town": TOWN}), *ONE_RUN)
    assert {message["time"][14:16]: message["values"] for message in messages} == {
        "30": dict.fromkeys(names[:3], 10),
        "00": dict.fromkeys(names[3:], 10),
    }


def test_places_share_a_request_and_each_model_is_a_source(tmp_path, server):
    server.weather = lambda model, run, place, *_: place[0] / 10 + (model == "icon_global")
    series = {
        "farm": FARM,
        "next_door": FARM,
        "south": FARM | {"latitude": -30},
        "nowhere": sites.FARM,
    }
    settings = settings_at(tmp_path, server, series, models=["ecmwf_ifs", "icon_global"])
    found = {(m["source"], m["values"]["temperature_2m"]) for m in printed(settings, *ONE_RUN)}
    assert found == {
        *(("farm", 5.55), ("next_door", 5.55), ("south", -3)),
        *(("farm.icon_global", 6.55), ("next_door.icon_global", 6.55), ("south.icon_global", -2)),
    }
    assert [query["latitude"] for query in server.asked] == ["55.5,-30.0"] * 2


def test_two_kinds_at_one_place_are_one_call_and_each_gets_its_own(tmp_path, server):
    series = {"farm": FARM | {"days_ahead": 2}, "town": TOWN | {"latitude": 55.5, "longitude": 7.8}}
    messages = printed(settings_at(tmp_path, server, series), *ONE_RUN)
    assert [(query["latitude"], query["forecast_hours"]) for query in server.asked] == [
        ("55.5", "120")
    ]
    town = [message for message in messages if message["source"] == "town"]
    assert max(message["time"] for message in town) == "2026-06-04T23:00:00Z"
    assert not any("wind_speed_100m" in message["values"] for message in town)


def test_a_place_outside_a_regional_model_costs_the_others_nothing(tmp_path, server):
    def weather(model, run, place, variable, times):
        if place[0] < 0:
            raise Refusal(400, "No data is available for this location")
        return 10

    server.weather = weather
    series = {"farm": FARM, "south": FARM | {"latitude": -30}, "third": FARM | {"latitude": 54}}
    messages = printed(settings_at(tmp_path, server, series, models=["icon_d2"]), *ONE_RUN)
    assert {message["source"] for message in messages} == {"farm", "third"}


def test_the_newest_run_is_known_ten_minutes_after_the_server_had_it(tmp_path, server):
    settings, server.delay = settings_at(tmp_path, server), 9 * HOUR
    server.now = lambda: sites.at("2026-06-01 09:05")
    before = ("2026-05-31T18:00:00Z", "2026-06-01T02:00:00Z")
    assert runs_in(printed(settings, now="2026-06-01 09:05")) == [before]
    late = ("2026-06-01T00:00:00Z", "2026-06-01T09:10:00Z")
    assert runs_in(printed(settings, now="2026-06-01 09:10")) == [late]

    # The archive's rule alone would now date it at 08:00.
    server.now = lambda: sites.at("2026-07-01")
    assert runs_in(printed(settings, *ONE_RUN)) == [late]
    assert runs_in(printed(settings, None, "2026-06-01 09:00")) == [before]


@pytest.mark.parametrize("how", ["refusal", "late_refusal"])
def test_a_missing_run_is_reported_and_not_asked_for_again(tmp_path, server, capsys, how):
    if how == "refusal":
        server.missing = {sites.at("2026-06-01 06:00")}
    else:
        server.faults = [None, how]
    for _ in range(2):
        messages = printed(settings_at(tmp_path, server), "2026-06-01", "2026-06-01 13:00")
        assert [start[11:16] for start, _ in runs_in(messages)] == ["00:00", "12:00"]
        assert "lacks 1 of the 3 runs of ecmwf_ifs" in capsys.readouterr().err
    assert len(server.asked) == 3


def test_a_span_before_the_archive_is_reported_and_not_asked_for(tmp_path, server, capsys):
    messages = printed(settings_at(tmp_path, server), "2020-01-01", "2024-03-14 01:00")
    assert (len(messages), server.runs_asked) == (96, ["2024-03-14T00:00"])
    assert "begins on 2024-03-14" in capsys.readouterr().err
