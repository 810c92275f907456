import json
import subprocess
from contextlib import closing

import pandas as pd
import pytest
from kafka import KafkaAdminClient

from tests import sites
from tests.processes import ROOT, WINNOW, free_port, get, listening, running, wait_for, winnow
from tests.servers import prometheus
from tests.topics import received, send


def jobs_done(log):
    return {line.get("task") for line in map(json.loads, log.read_text().split("\n")[:-1])}


def test_a_day_in_the_life_of_two_workers_with_their_own_roles(tmp_path, kafka, postgres_url):
    now = pd.Timestamp.now("UTC")
    # A zone where it is about noon, so that the test never straddles midnight.
    zone = f"Etc/GMT{now.hour - 12:+}"
    tomorrow = now.tz_convert(zone).normalize() + sites.DAY
    times = pd.date_range(tomorrow - 80 * sites.DAY, periods=81 * 24, freq="h")
    feeds = sites.wind_farm(times) | sites.spot_market(times)
    results, port = feeds["market"][-24:], free_port()
    for topic, messages in (
        ("generation", feeds["generation"][:-48]),
        ("weather", feeds["weather"]),
        ("market", feeds["market"][:-24]),
    ):
        send(kafka, topic, *(messages[n : n + 100] for n in range(0, len(messages), 100)))

    def settings(gate, listen):
        local = {"timezone": zone, "gate": gate}
        farm = sites.FARM | {"retention": {"enabled": True}}
        series = {"farm": farm | local, "spot": sites.MARKET | {"models": ["ridge"]} | local}
        tables = {"store": {"url": postgres_url}, "metrics": {"listen": f"127.0.0.1:{listen}"}}
        return sites.write_site(tmp_path, series, kafka=kafka, **tables)

    # Backfill is learnt from, by the worker whose role that is, and sends no forecast.
    config, log, jobs_log = settings("13:30", 0), tmp_path / "stream.log", tmp_path / "jobs.log"
    heavy = {"train/day_ahead/series:farm", "train/day_ahead/series:spot", "revalue/day_ahead/farm"}
    with (
        running([WINNOW, "worker", config, "--role", "stream"], log) as stream,
        running([WINNOW, "worker", config, "--role", "jobs"], jobs_log) as jobs,
    ):
        wait_for(lambda: jobs_done(jobs_log) >= heavy, 180)
    assert (stream.returncode, jobs.returncode) == (0, 0)
    assert not jobs_done(log) & heavy
    assert received(kafka, "forecasts") == []

    # The gate is moved, and passes.
    gate = (pd.Timestamp.now(zone) + pd.Timedelta(seconds=8)).floor("s")
    config = settings(gate.strftime("%H:%M:%S"), port)
    command = [WINNOW, "worker", config, "--role", "stream"]
    with running(command, log), prometheus(tmp_path, port) as ask:
        wait_for(lambda: len(received(kafka, "forecasts")) >= 2)
        farm, spot = sorted(received(kafka, "forecasts"), key=lambda message: message["series"])
        send(kafka, "market", *results)
        (correction,) = wait_for(lambda: received(kafka, "corrections"))

        for hour, run in enumerate(feeds["weather"][-24:]):
            run["issued_at"] = gate.isoformat()
            run["values"]["wind_speed_100m"] += hour / 4
        send(kafka, "weather", feeds["weather"][-24:])
        assert "Sent revision 1" in winnow("reissue", config, "farm").stdout

        dashboard = json.loads((ROOT / "deploy/grafana/dashboards/winnow.json").read_text())
        for query in (t["expr"] for panel in dashboard["panels"] for t in panel["targets"]):
            wait_for(lambda query=query: ask(query), 30)
        page = get(port, "/metrics")[1]
        subprocess.run(["promtool", "check", "metrics"], input=page, text=True, check=True)
        (score,) = received(kafka, "scores")
        assert ask('winnow_forecast_cost{series="spot"}') == [pytest.approx(score["cost"])]

    for forecast in (farm, spot):
        assert pd.Timestamp(forecast["issued_at"]) == gate
        assert [pd.Timestamp(point["start"]) for point in forecast["points"]] == list(times[-24:])
        assert (forecast["fallback"], forecast["late"]) == (None, False)
    residual = sum(m["price"] for m in results) / 24 - sites.values(spot).mean()
    assert correction["forecast_id"] == spot["id"]
    assert abs(correction["residual"] - residual) < 1e-5

    # With no worker running, the command sends the revision itself.
    winnow("reissue", config, "farm")
    revisions = [m for m in received(kafka, "forecasts") if m["series"] == "farm"]
    assert [m["revision"] for m in revisions] == [0, 1, 2]
    assert sites.values(revisions[1]).mean() > sites.values(farm).mean() + 15
    assert "farm (wind): ok" in winnow("status", config).stdout
    assert json.loads(winnow("tail", config, "corrections", "--no-follow").stdout) == correction
    winnow("report", config, "--out", tmp_path / "live.html")
    assert "spot" in (tmp_path / "live.html").read_text()
    span = ["--from", "2021-01-01", "--to", "2021-02-01"]
    assert "wall clock" in winnow("worker", config, *span, status=2).stderr


def test_bad_messages_are_dead_letters_and_prometheus_counts_them(tmp_path, kafka):
    port = free_port()
    config = sites.write_site(
        tmp_path, {"farm": sites.FARM}, kafka=kafka, metrics={"listen": f"127.0.0.1:{port}"}
    )
    good = sites.wind_farm(sites.hours("2021-01-01", 1))["generation"]
    array = [good[1], good[2] | {"power_mw": "high"}, good[3]]
    send(kafka, "generation", b'{"series": ', None, good[0] | {"series": "fram"}, array, good[4])
    with running([WINNOW, "worker", config], tmp_path / "log"), prometheus(tmp_path, port) as ask:
        wait_for(lambda: ask("sum(winnow_facts_total)") == [3])
        wait_for(lambda: ask('winnow_published_total{topic="dead-letters"}') == [4])
        wait_for(lambda: ask("sum(winnow_consumer_lag_records)") == [0])
        assert ask("sum(winnow_dead_letters_total)") == [4]
        assert (get(port, "/healthz"), get(port, "/readyz")[0]) == ((200, "ok\n"), 200)
        assert not listening(6066), "Faust's own web server must stay off"
        reasons = sorted(letter["reason"] for letter in received(kafka, "dead-letters"))

        # A topic that is made again is read from its beginning, although it is longer than before.
        with closing(KafkaAdminClient(bootstrap_servers=kafka["bootstrap"])) as admin:
            admin.delete_topics([f"{kafka['prefix']}.generation"])
        wait_for(lambda: "starts again" in (tmp_path / "log").read_text())
        send(kafka, "generation", *good)
        wait_for(lambda: ask("sum(winnow_facts_total)") == [24])

    assert [reason[:24] for reason in reasons] == [
        "not JSON: EOF while pars",
        "power_mw should be a val",
        "the message has a null v",
        "the settings have no ser",
    ]
