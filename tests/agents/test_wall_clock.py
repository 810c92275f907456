import json
from urllib.parse import quote

import pandas as pd

from tests import sites
from tests.processes import WINNOW, free_port, get, listening, need, running, wait_for, winnow
from tests.topics import received, send


def test_backfill_then_a_gate_then_a_correction(tmp_path, kafka):
    now = pd.Timestamp.now("UTC")
    # A zone where it is about noon, so that the test never straddles midnight.
    zone = f"Etc/GMT{now.hour - 12:+}"
    tomorrow = now.tz_convert(zone).normalize() + sites.DAY
    times = pd.date_range(tomorrow - 60 * sites.DAY, periods=61 * 24, freq="h")
    feeds = sites.wind_farm(times) | sites.spot_market(times)
    results = feeds["market"][-24:]
    for topic, messages in (
        ("generation", feeds["generation"][:-48]),
        ("weather", feeds["weather"]),
        ("market", feeds["market"][:-24]),
    ):
        send(kafka, topic, *(messages[n : n + 100] for n in range(0, len(messages), 100)))
    gate = (pd.Timestamp.now(zone) + pd.Timedelta(seconds=25)).floor("s")
    local = {"timezone": zone, "gate": gate.strftime("%H:%M:%S")}
    series = {"farm": sites.FARM | local, "spot": sites.MARKET | local}
    config = sites.write_site(tmp_path, series, kafka=kafka)

    with running([WINNOW, "worker", config], tmp_path / "log") as worker:
        wait_for(lambda: len(received(kafka, "forecasts")) >= 2)
        send(kafka, "market", *results)
        (correction,) = wait_for(lambda: received(kafka, "corrections"))
        worker.terminate()
        assert worker.wait(30) == 0

    farm, spot = sorted(received(kafka, "forecasts"), key=lambda message: message["series"])
    for forecast in (farm, spot):
        assert pd.Timestamp(forecast["issued_at"]) == gate
        assert [pd.Timestamp(point["start"]) for point in forecast["points"]] == list(times[-24:])
        assert (forecast["fallback"], forecast["late"]) == (None, False)
    residual = sum(m["price"] for m in results) / 24 - sites.values(spot).mean()
    assert correction["forecast_id"] == spot["id"]
    assert abs(correction["residual"] - residual) < 1e-5
    assert "farm (wind): ok" in winnow("status", config).stdout
    printed = winnow("tail", config, "corrections", "--no-follow").stdout
    assert json.loads(printed) == correction
    winnow("report", config, "--out", tmp_path / "live.html")
    assert "<h2>spot" in (tmp_path / "live.html").read_text()
    span = ["--from", "2021-01-01", "--to", "2021-02-01"]
    assert "wall clock" in winnow("worker", config, *span, status=2).stderr


def test_bad_messages_are_dead_letters_and_prometheus_counts_them(tmp_path, kafka):
    need("prometheus")
    port, scraper = free_port(), free_port()
    config = sites.write_site(
        tmp_path, {"farm": sites.FARM}, kafka=kafka, metrics={"listen": f"127.0.0.1:{port}"}
    )
    good = sites.wind_farm(sites.hours("2021-01-01", 1))["generation"]
    array = [good[1], good[2] | {"power_mw": "high"}, good[3]]
    send(kafka, "generation", b'{"series": ', None, good[0] | {"series": "fram"}, array, good[4])
    target = {"job_name": "winnow", "static_configs": [{"targets": [f"127.0.0.1:{port}"]}]}
    rules = {"global": {"scrape_interval": "1s"}, "scrape_configs": [target]}
    (tmp_path / "prometheus.yml").write_text(json.dumps(rules))

    def total(query):
        status, text = get(scraper, f"/api/v1/query?query={quote(f'sum({query})')}")
        found = json.loads(text)["data"]["result"] if status == 200 else []
        return float(found[0]["value"][1]) if found else None

    prometheus = ["prometheus", "--config.file=prometheus.yml"]
    prometheus += [f"--web.listen-address=127.0.0.1:{scraper}", "--storage.tsdb.path=data"]
    with (
        running([WINNOW, "worker", config], tmp_path / "log"),
        running(prometheus, tmp_path / "prometheus.log", cwd=tmp_path),
    ):
        wait_for(lambda: listening(port) and get(port, "/readyz")[0] == 200 and listening(scraper))
        wait_for(lambda: total("winnow_facts_total") == 3)
        wait_for(lambda: total('winnow_published_total{topic="dead-letters"}') == 4)
        wait_for(lambda: total("winnow_consumer_lag_records") == 0)
        assert total("winnow_dead_letters_total") == 4
        assert get(port, "/healthz") == (200, "ok\n")
        assert not listening(6066), "Faust's own web server must stay off"

    reasons = sorted(letter["reason"] for letter in received(kafka, "dead-letters"))
    assert [reason[:24] for reason in reasons] == [
        "not JSON: EOF while pars",
        "power_mw should be a val",
        "the message has a null v",
        "the settings have no ser",
    ]
