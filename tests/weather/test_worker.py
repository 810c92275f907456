"""What workers fetch by themselves."""

import re

from tests import sites
from tests.processes import wait_for, winnow
from tests.service import Worker
from tests.weather.places import FARM, HOUR, settings_at
from winnow.timeline.facts import Stream
from winnow.weather.client import Patience
from winnow.weather.fetcher import Fetcher
from winnow.weather.live import LiveRuns


def test_each_run_is_sent_once_and_an_outage_is_made_up(tmp_path, server):
    settings = settings_at(tmp_path, server, {"farm": FARM, "new": FARM | {"latitude": 54}})

    def sent_at(now):
        runs = []
        server.now = lambda: sites.at(now)
        live.publish(server.now(), lambda batches: runs.extend(f for b in batches for f in b))
        return list(dict.fromkeys((f.stream.name, (f.issued_at - first) // HOUR) for f in runs))

    first = sites.at("2026-06-01")
    with Fetcher(settings.weather, first, Patience(1, 1), print, keeps=False) as fetcher:
        live = LiveRuns(settings, fetcher, {Stream("weather", "farm"): first})
        assert sent_at("2026-06-01 19:00") == [("new", 12), ("farm", 12), ("farm", 6)]
        assert sent_at("2026-06-01 19:01") == []
        server.faults = [(503, "Overloaded", {})]
        assert sent_at("2026-06-02 01:00") == []
        assert "503" in str(fetcher.troubles["ecmwf_ifs"])
        assert sent_at("2026-06-02 07:00") == [("farm", 24), ("new", 24), ("farm", 18), ("new", 18)]
    assert len(server.asked) == 6


def test_one_of_two_workers_fetches_and_the_history_comes_by_command(
    tmp_path, server, kafka, postgres_url
):
    # Two hours ago, whenever the test runs. So no other run comes out meanwhile.
    now = int(server.now())
    server.delay = 6 * HOUR + (now - 2 * HOUR) % (6 * HOUR)
    tables = {"weather": server.settings, "store": {"url": postgres_url}}
    with (
        Worker(tmp_path / "a", kafka, {"farm": FARM}, **tables) as one,
        Worker(tmp_path / "b", kafka, {"farm": FARM}, **tables) as other,
    ):
        one.start("--role", "stream"), other.start("--role", "stream")
        one.wait_ready(), other.wait_ready()
        one.wait_values("weather", "farm", [10] * 96, "wind_speed_100m")
        known_at = one.track("weather", "farm", "wind_speed_100m").available_at
        assert set(known_at) == {now - 2 * HOUR + 600}

        def published():
            pages = "".join(worker.page("/metrics")[1] for worker in (one, other))
            return sorted(re.findall(r'winnow_weather_runs_total{model="ecmwf_ifs"} (\d+)', pages))

        wait_for(lambda: published() == ["0", "1"])
        span = "--from", "2026-06-01T00:00Z", "--to", "2026-06-01T01:00Z"
        assert winnow("weather", one.config, *span).stdout == "Published 96 messages.\n"
        one.wait_values("weather", "farm", [10] * 192, "wind_speed_100m")
        assert len(server.asked) == 2
