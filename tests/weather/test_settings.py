"""Which series get which sources, and what may not be mixed."""

import pytest

from tests import sites
from tests.weather.places import FARM, printed, settings_at
from winnow.cli.feeding import feed_files
from winnow.config import load_settings
from winnow.replay import store_of_files
from winnow.schemas.errors import UserError

REGION = sites.REGION | {"latitude": 30, "longitude": 114}


def test_fetched_sources_join_a_series_own_drivers(tmp_path, server, capsys):
    series = {"farm": FARM, "other": FARM | {"drivers": ["vendor"]}, "region": REGION}
    settings = settings_at(tmp_path, server, series, models=["ecmwf_ifs", "icon_global"])
    assert {name: one.sources for name, one in settings.series.items()} == {
        "farm": ("farm", "farm.icon_global"),
        "other": ("other", "vendor", "other.icon_global"),
        "region": ("region",),
    }
    assert len({message["source"] for message in printed(settings)}) == 4
    assert "region gets no weather" in capsys.readouterr().err


def test_nothing_is_fetched_without_the_table(tmp_path, server, monkeypatch):
    monkeypatch.setenv("WINNOW_WEATHER__URL", server.url)
    monkeypatch.setenv("WINNOW_WEATHER__API_KEY", "key")
    feeds = {"generation": sites.wind_farm(sites.hours("2026-06-01", 2))["generation"]}
    settings = load_settings(sites.write_site(tmp_path, {"farm": FARM}, feeds))
    with store_of_files(settings) as store:
        assert [stream.topic for stream in store.facts.revisions()] == ["generation"]
    with pytest.raises(UserError, match=r"no \[weather\]"):
        printed(settings)
    assert server.paths == []


def test_a_file_cannot_feed_a_fetched_source(tmp_path, server):
    file = {"path": "nwp.csv", "topic": "weather", "source": "farm"}
    with pytest.raises(UserError, match=r"files\.0 has weather of the source 'farm'"):
        load_settings(
            sites.write_site(tmp_path, {"farm": FARM}, files=[file], weather=server.settings)
        )
    settings = settings_at(tmp_path, server, feeds=sites.wind_farm(sites.hours("2026-06-01", 2)))
    with pytest.raises(UserError, match="another `source`"), store_of_files(settings):
        pass
    with pytest.raises(UserError, match="another `source`"):
        feed_files(settings, show=False)
    assert server.paths == []


@pytest.mark.parametrize(
    ("series", "weather", "complaint"),
    [
        (sites.FARM, {}, "no place to fetch for"),
        (REGION, {}, "no place to fetch for"),
        (FARM, {"models": ["a,b"]}, "weather.models has 'a,b', which is no name"),
        (FARM, {"models": ["a", "a"]}, "twice"),
        (FARM, {"url": "http://127.0.0.1:99999"}, "weather.url Port out of range"),
        (FARM, {"provider": "other"}, "weather.provider should be 'open-meteo'"),
        (FARM, {"url": "http://127.0.0.1/?apikey=secret"}, "weather.url should be like"),
    ],
)
def test_a_wrong_table_is_named(tmp_path, server, series, weather, complaint):
    with pytest.raises(UserError, match=complaint) as raised:
        settings_at(tmp_path, server, {"farm": series}, **weather)
    assert "secret" not in str(raised.value)


def test_a_span_must_run_forwards(tmp_path, server):
    with pytest.raises(UserError, match="--from must be before --to"):
        printed(settings_at(tmp_path, server), "2026-06-02", "2026-06-01")
