"""`winnow serve`, over HTTP and in Chromium."""

import json
import os
import re
import signal
import socket
import time
from types import SimpleNamespace
from urllib.parse import quote

import jsonschema
import pandas as pd
import pytest
from fastapi.testclient import TestClient

from tests import sites
from tests.browser import PHONE, barriers, chromium, drawn, opened, rows_of
from tests.live import Service
from tests.views.fleet_site import END, FARM, SERIES, START, replayed
from tests.web.serving import served
from winnow.cli.serving import serve_pages
from winnow.config import load_settings, settings_of
from winnow.forecaster.outcome import Outcome
from winnow.replay import keep_store, write_topics
from winnow.schedule.cursor import Cursor, Seen
from winnow.schemas.errors import UserError
from winnow.schemas.outputs import Forecast
from winnow.store.health import Trouble
from winnow.store.messages import add_messages
from winnow.store.store import Store
from winnow.views.report import write_report
from winnow.views.summary import summarise
from winnow.web.access import TOKEN_VARIABLE, Access
from winnow.web.app import application
from winnow.web.fleet import Fleet

TOKEN = "a secret of enough letters"


@pytest.fixture(scope="module")
def replay(tmp_path_factory):
    with replayed(folder := tmp_path_factory.mktemp("site")) as (store, config, _):
        (out := folder / "out").mkdir()
        write_topics(store, out)
        keep_store(store, out, START, END)
        write_report(summarise(store, load_settings(config), END), out / "report.html")
    with served(config, "--replay", out, "--host", "pages.example") as (client, _):
        yield SimpleNamespace(client=client, out=out, config=config, address=str(client.base_url))


@pytest.fixture(scope="module")
def browser():
    with chromium() as started:
        yield started


def test_the_latest_message_is_the_last_that_was_sent_and_fits_the_openapi_document(replay):
    listed, document = (replay.client.get(f"/api/{p}").json() for p in ("series", "openapi.json"))
    assert [one["name"] for one in listed] == list(SERIES)
    assert (listed[1]["unit"], listed[1]["products"]) == ("<i>EUR", ["day_ahead"])
    answer = document["paths"]["/api/series/{name}/{topic}/latest"]["get"]["responses"]["200"]
    schema = answer["content"]["application/json"]["schema"] | document
    for name, topic in ((FARM, "valuations"), (FARM, "dead-letters"), ("=1+1", "bids"),
                        ("=1+1", "scores"), ("../x", "forecasts")):  # fmt: skip
        lines = (replay.out / f"{topic}.jsonl").read_text("utf-8").splitlines()
        latest = replay.client.get(f"/api/series/{quote(name, safe='')}/{topic}/latest")
        assert latest.text == [line for line in lines if json.loads(line)["series"] == name][-1]
        jsonschema.validate(latest.json(), schema)


@pytest.mark.parametrize(
    ("path", "said"),
    [
        ("=1+2/bids/latest", {"detail": "There is no series '=1+2'.", "near": ["=1+1"]}),
        ("=1+1/offers/latest", {"detail": "=1+1 has no message on offers yet."}),
        ("=1+1/scores/latest?product=x", {"detail": "There is no product 'x'. Use one of day_"}),
        ("=1+1/bid/latest", {"detail": "There is no topic 'bid'. Use one of forecasts, bids"}),
    ],
)
def test_what_is_not_there_is_a_404_that_says_why(replay, path, said):
    answer = replay.client.get(f"/api/series/{path}")
    assert answer.status_code == 404
    assert answer.json()["detail"].startswith(said["detail"])
    assert answer.json()["near"] == said.get("near", [])


def test_it_only_reads_and_answers_only_to_its_own_names(replay):
    assert replay.client.post("/api/series").status_code == 405
    names = "localhost:1", "[::1]:80", "PAGES.example", "other.example", "10.0.0.1", "localhost.x"
    answers = [replay.client.get("/api/series", headers={"Host": name}) for name in names]
    assert [answer.status_code for answer in answers] == [200, 200, 200, 400, 400, 400]


def test_each_name_leads_to_a_page_that_says_what_the_report_says(replay, browser):
    with opened(browser, replay.out / "report.html") as report:
        in_report = [report.locator(f"#s{n} .body").text_content() for n in range(len(SERIES))]
    with opened(browser, replay.address) as page:
        assert "a replay, which ends at 2021-03-20 10:30 UTC" in page.locator("header").inner_text()
        assert barriers(page) == []
        for name, expected in zip(SERIES, in_report, strict=True):
            page.locator("#fleet").get_by_role("link", name=name, exact=True).click()
            assert page.locator("h1").inner_text().rpartition(" ")[0] == name
            assert page.title() == f"{name} · winnow"
            for part in page.locator(".next table, .why, [data-part=quality] ul").all():
                assert part.text_content().replace("Why", "") in expected.replace("Why", "")
            assert page.locator("main").locator("img, i, u").count() == 0
            page.go_back()
    with opened(browser, replay.address + "series/%3D1+%3Cb%3E1", may_fail=True, **PHONE) as page:
        assert page.locator("#cause").inner_text() == "There is no series '=1+<b>1'."
        page.get_by_role("link", name="=1+1").tap()
        drawn(page.locator("main"), "The forecast, in")
        assert barriers(page) == []
    assert replay.client.get("/series/nothing").status_code == 404


def test_a_page_follows_the_store_and_says_when_the_service_or_a_feed_is_dead(tmp_path, browser):
    today = pd.Timestamp.now("UTC").normalize()
    days = [f"{today - n * sites.DAY:%Y-%m-%d}" for n in range(21)]
    series = {"town": sites.TOWN | {"models": ["naive"], "gate": "00:00"}}
    service = Service(tmp_path, series, days[5])
    service.receive("load", sites.town(sites.hours(days[20], 15))["load"], days[5])
    service.run(days[5])
    config = sites.write_site(tmp_path, series, store={"url": f"sqlite:///{tmp_path}/a.db"})
    with (
        served(config, env=os.environ | {TOKEN_VARIABLE: TOKEN}) as (client, process),
        opened(
            browser,
            f"{client.base_url}series/town",
            may_fail=True,
            http_credentials={"username": "anyone", "password": TOKEN},
        ) as page,
    ):
        assert "The service is down: no worker" in page.locator("header").inner_text()
        assert re.search(r"The last reading came [56] days ago", page.locator("main").inner_text())
        assert "This forecast's time has passed" in page.locator(".awaited").inner_text()
        drawn(page.locator("main"), "Which model leads")[1].press("Home")
        picked = page.locator(".tip:not(:empty)").inner_text()

        (sent,) = service.run(days[0])[-1:]
        full = Trouble("database", "", "The disk is full.")
        service.store.health.beat("one", int(time.time()) + 600, [full])
        page.locator("[data-part=state]").get_by_text("No reading since").wait_for()
        page.locator(".awaited").wait_for(state="detached")
        assert page.locator("header .alarm:not(:empty)").all_inner_texts() == [full.cause]
        first = rows_of(page.locator(".next"))[0]
        assert first["Start (UTC)"] == sent["points"][0]["start"][:16].replace("T", " ")
        assert page.locator("figure:focus-within .tip").inner_text() == picked
        assert "missing (" in page.locator("[data-part=quality]").inner_text()

        process.terminate()
        assert process.wait(30) == 0
        page.evaluate("refresh()")
        assert "winnow serve does not answer" in page.get_by_role("alert").inner_text()
        assert page.locator(".next table").is_visible()


def client_of(store, series, host="127.0.0.1"):
    (fleet := Fleet(store, settings_of({"series": series}))).refresh()
    return TestClient(application(fleet, Access.of(host, [])), "http://localhost"), fleet


def test_a_token_is_needed_off_loopback_and_then_for_every_answer(tmp_path, monkeypatch):
    for host in ("0.0.0.0", "::", "192.0.2.1", "pages.example"):
        with pytest.raises(UserError, match=f"needs a token. Set {TOKEN_VARIABLE}"):
            Access.of(host, [])
    monkeypatch.setenv(TOKEN_VARIABLE, "short")
    with pytest.raises(UserError, match="16 or more"):
        Access.of("127.0.0.1", [])
    monkeypatch.setenv(TOKEN_VARIABLE, TOKEN)
    with Store(f"sqlite:///{tmp_path}/a.db") as store:
        client, _ = client_of(store, {"town": sites.TOWN}, "0.0.0.0")
        paths = "/", "/series/town", "/api/series", "/api/openapi.json", "/healthz"
        assert [client.get(path).status_code for path in paths] == [401, 401, 401, 401, 200]
        for given in (f"Bearer {TOKEN}!", "Basic ???", "Basic a", TOKEN):
            assert client.get("/", headers={"Authorization": given}).status_code == 401
        right = {"Authorization": f"Bearer {TOKEN}"}
        for host, status in (("192.0.2.1:8080", 200), ("other.example", 400)):
            assert client.get("/", headers=right | {"Host": host}).status_code == status


def test_the_overview_pages_a_fleet_and_reads_again_only_what_changed(any_store):
    client, fleet = client_of(any_store, {f"town{n}": sites.TOWN for n in range(55)})
    while fleet.behind:
        fleet.refresh()
    second = client.get("/?page=2").text.partition('id="fleet"')[2]
    assert re.findall(r'/series/town(\d+)"', second) == ["50", "51", "52", "53", "54"]
    assert "6 series. Page 1 of 1." in client.get("/?q=TOWN5").text

    before, start = fleet.overview.rows, pd.Timestamp.now("UTC")
    point = {"start": start, "end": start + sites.HOUR, "value": 7, "quantiles": {"0.5": 7}}
    fields = {"id": "1", "series": "town3", "issued_at": start, "kind": "load", "late": False}
    fields |= {"unit": "MW", "model": "naive", "weights": {"naive": 1}, "correction": 0}
    forecast = Forecast(**fields, product="day_ahead", fallback=None, points=[point])
    any_store.cursors.begin(["task"], 1)
    any_store.commit(Cursor("task", 1, 1, Seen(0, 0, 0), {}), Outcome([forecast]))
    fleet.refresh()
    changed = [new for old, new in zip(before, fleet.overview.rows, strict=True) if new is not old]
    assert [(row.series.name, row.upcoming[1]) for row in changed] == [("town3", "7 MW")]
    assert re.search(r"town3</a>: day ahead, 7 MW, \d+ s ago", client.get("/").text)
    assert re.search(r"day ahead forecast is \d+ s old", client.get("/series/town3").text)


def test_a_damaged_message_holds_up_no_other_series(tmp_path):
    row = {"id": "1", "topic": "forecasts", "series": "bad", "product": "day_ahead"}
    with Store(f"sqlite:///{tmp_path}/a.db") as store:
        with store.engine.begin() as connection:
            add_messages(connection, [row | {"issued_at": 1, "sent": True, "body": "{"}])
        _, fleet = client_of(store, {"bad": sites.TOWN, "good": sites.TOWN})
    bad, good = (row.concerns[0].text for row in fleet.overview.rows)
    assert ("could not be read" in bad, good) == (True, "No forecast has been sent yet.")


def test_a_store_that_is_away_is_a_503_with_its_cause(postgres, postgres_url):
    with Store(postgres_url) as store:
        client, _ = client_of(store, {"town": sites.TOWN})
        postgres.stop(signal.SIGINT)
        try:
            answers = [client.get(path) for path in ("/", "/api/series/town/bids/latest")]
        finally:
            postgres.start()
        assert [answer.status_code for answer in answers] == [503, 503]
        assert all("The database failed" in answer.text for answer in answers)
        assert client.get("/").status_code == 200


def test_a_mistake_in_the_command_is_named(replay, tmp_path, monkeypatch):
    monkeypatch.setattr(os, "nice", lambda _: 0)
    monkeypatch.setattr("signal.signal", lambda *_: None)
    settings = load_settings(replay.config)
    with socket.create_server(("127.0.0.1", 0)) as taken:
        for folder, listen, said in (
            (replay.out, "8080", "--listen should be like 127.0.0.1:8080"),
            (replay.out, f"127.0.0.1:{taken.getsockname()[1]}", "Address already in use"),
            (tmp_path, "127.0.0.1:0", "replay.db: No such file or directory. --replay takes"),
            (None, "127.0.0.1:0", "There is no store at"),
        ):
            with pytest.raises(UserError, match=said):
                serve_pages(settings, folder, listen, [])
