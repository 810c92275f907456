"""The report, in Chromium."""

from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import numpy as np
import pytest

from tests import sites
from tests.browser import PHONE, opened
from winnow.config import load_settings
from winnow.replay import run_steps, store_of_files
from winnow.schemas.outputs import Forecast, Score
from winnow.views.report import write_report
from winnow.views.summary import summarise

NAME = "</script><img src=x onerror=\"document.title='broken'\">" + "long" * 20
MONEY = {"currency": "<b>EUR", "over": 20, "under": 30}
SERIES = {
    NAME: sites.FARM
    | {"money": MONEY, "retention": {}, "timezone": "Asia/Shanghai", "gate": "15:00"},
    "spot": sites.MARKET | {"models": ["ridge"], "unit": "<i>EUR"},
    "silent": sites.REGION,
}
START, END = sites.at("2021-03-08"), sites.at("2021-03-20")


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    folder, times = tmp_path_factory.mktemp("site"), sites.hours("2021-01-01", 80)
    feeds = sites.wind_farm(times, NAME) | sites.spot_market(times)
    readings = feeds["generation"]
    readings[240:252] = [reading | {"power_mw": 41.5} for reading in readings[240:252]]
    readings[500] = readings[500] | {"power_mw": "<u>high"}
    del readings[600:605]
    settings = load_settings(sites.write_site(folder, SERIES, feeds))
    with store_of_files(settings) as store, ThreadPoolExecutor(1) as pool:
        run_steps(store, settings, START, END, pool)
        write_report(store, summarise(store, settings, END), folder / "report.html")
        yield store, settings, feeds, folder / "report.html"


def drawn(page, series, title):
    """The chart under a title, once it is drawn, and its traces by name."""
    chart = page.locator(f"#s{series} figure", has_text=title).locator(".chart")
    chart.scroll_into_view_if_needed()
    chart.locator(".main-svg").first.wait_for()
    return chart, {trace.get("name"): trace for trace in chart.evaluate("chart => chart.data")}


def test_the_overview_has_the_money_saved_and_what_needs_attention(site):
    store, _, _, report = site
    saved = sum(s.naive_cost - s.cost for s in store.messages.newest(Score, NAME, "day_ahead"))
    with opened(report) as page:
        assert f"{saved:,.0f} <b>EUR\nsaved" in page.locator(".tiles").inner_text()
        assert page.locator("#attention li").all_inner_texts() == [
            "silent: No forecast has been sent yet.",
            "Refused: 1 message. The dead letters say why.",
        ]
        quality = page.locator("#s0").inner_text()
        assert "The others: 12 stuck meter, 6 missing." in quality
        assert "<u>high" in quality
        assert page.title() == "winnow report"
        assert page.locator("#s0 h2").inner_text() == f"{NAME} wind"
        assert page.locator("main").locator("img, i, u").count() == 0


def test_a_count_of_refused_messages_that_stops_short_says_so(tmp_path):
    feeds = sites.wind_farm(sites.hours("2020-09-01", 190), "farm")
    for reading in feeds["generation"][-2050:]:
        reading["power_mw"] = "high"
    settings = load_settings(sites.write_site(tmp_path, {"farm": sites.FARM}, feeds))
    with store_of_files(settings) as store:
        write_report(store, summarise(store, settings, END), tmp_path / "report.html")
    page = (tmp_path / "report.html").read_text()
    assert "Refused 2,000 messages like" in page
    assert "More were refused: these counts are of the newest 2,000 messages." in page


def test_the_charts_hold_what_was_sent_in_the_series_own_time_and_zoom(site):
    store, _, feeds, report = site
    forecasts = list(store.messages.newest(Forecast, NAME, "day_ahead"))
    actual = {reading["start"]: reading["power_mw"] for reading in feeds["generation"]}
    points = [p for f in forecasts for p in f.points if p.end.timestamp() <= END]
    readings = np.array([actual[point.start.isoformat()] for point in points])
    with opened(report, timezone_id="America/Chicago") as page:
        chart, traces = drawn(page, 0, "Forecast and actual")
        assert traces["Forecast"]["x"][-1] == "2021-03-20T23:00"
        assert traces["Forecast"]["y"][-1] == pytest.approx(forecasts[0].points[-1].value, abs=0.01)
        before, box = chart.evaluate("c => c.layout.xaxis.range"), chart.bounding_box()
        page.mouse.move(box["x"] + 300, box["y"] + 150)
        page.mouse.down()
        page.mouse.move(box["x"] + 500, box["y"] + 150, steps=4)
        page.mouse.up()
        after = chart.evaluate("c => c.layout.xaxis.range")
        assert before[0][:10] < after[0][:10] < after[1][:10] < before[1][:10]

        errors = drawn(page, 0, "Error by horizon")[1]["Day ahead"]
        assert errors["x"] == list(range(9, 33))
        mae = abs(readings - [point.value for point in points]).mean()
        assert np.mean(errors["y"]) == pytest.approx(mae, rel=0.05)
        below = np.mean(readings < [point.quantiles["0.9"] for point in points])
        assert drawn(page, 0, "Calibration")[1]["Seen"]["y"][2] == pytest.approx(below, abs=0.01)
        assert drawn(page, 0, "Which model leads")[1]["forest"]["y"][-1] == 1
        assert drawn(page, 0, "training day")[1][None]["y"] == ["Jan 2021", "Feb 2021", "Mar 2021"]
        bids = drawn(page, 1, "Bids and clearing")[1]
        rows = zip(*(bids[name]["y"] for name in ("Bid", "Cleared at", "Not filled")), strict=True)
        assert all(missed == (price if bid < price else None) for bid, price, missed in rows)


def test_a_phone_needs_no_sideways_scrolling(site):
    with opened(site[-1], **PHONE) as page:
        for chart in page.locator(".chart").all():
            chart.scroll_into_view_if_needed()
            assert chart.locator(".main-svg").first.bounding_box()["width"] <= 375
        assert page.evaluate("document.documentElement.scrollWidth") == 375


def test_a_missed_gate_is_the_first_concern(site):
    store, settings, _, _ = site
    concern = summarise(store, settings, END + 86400)[0].concerns[0]
    assert concern == (True, "The forecast that was due at 2021-03-20T07:00:00Z has not been made.")


def test_a_thousand_series_are_drawn_only_when_one_is_opened(site, tmp_path):
    store, settings, _, _ = site
    _, spot, silent = summarise(store, settings, END)
    others = [
        replace(silent, series=silent.series.model_copy(update={"name": f"r{n}"}))
        for n in range(999)
    ]
    write_report(store, [*others, spot], tmp_path / "fleet.html")
    with opened(tmp_path / "fleet.html") as page:
        assert page.locator("#fleet tbody tr").count() == 1000
        assert page.locator(".main-svg").count() == 0
        page.get_by_role("searchbox").fill("PRICE")
        assert page.locator("#fleet tbody tr:visible").count() == 1
        page.locator("#fleet").get_by_role("link", name="spot").click()
        assert len(drawn(page, 999, "Forecast and actual")[1]["Forecast"]["y"]) >= 288
