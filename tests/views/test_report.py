"""The report, in Chromium."""

import csv
import io
from dataclasses import replace
from types import SimpleNamespace
from zoneinfo import ZoneInfo

import numpy as np
import pytest

from tests.browser import PHONE, barriers, chromium, drawn, opened, place_of, rows_of, tip_of
from tests.views.fleet_site import END, FARM, replayed
from winnow.config import load_settings
from winnow.schemas.outputs import Bids, Forecast, Score, Valuation
from winnow.views.report import write_report
from winnow.views.summary import summarise

PARIS, SHANGHAI = ZoneInfo("Europe/Paris"), ZoneInfo("Asia/Shanghai")


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    with replayed(folder := tmp_path_factory.mktemp("site")) as (store, config, feeds):
        summaries = summarise(store, load_settings(config), END)
        write_report(summaries, report := folder / "report.html")
        yield SimpleNamespace(store=store, feeds=feeds, summaries=summaries, report=report)


@pytest.fixture(scope="module")
def browser():
    with chromium() as started:
        yield started


@pytest.fixture(scope="module")
def page(browser, site):
    """In a zone that is none of the series'."""
    allowed = ["clipboard-read", "clipboard-write"]
    with opened(browser, site.report, timezone_id="America/Chicago", permissions=allowed) as page:
        yield page


def local(moment, zone):
    return f"{moment.astimezone(zone):%Y-%m-%d %H:%M}"


def number(text):
    return float(text.replace(",", "").removesuffix("%"))


def test_the_overview_has_the_money_saved_its_span_and_what_needs_attention(site, page):
    scores = site.store.messages.newest(Score, FARM, "day_ahead")
    saved = sum(score.naive_cost - score.cost for score in scores)
    span = "against the naive forecast, from 2021-03-09 to 2021-03-19"
    assert f"{saved:,.0f} <b>EUR\nsaved {span}" in page.locator(".tiles").inner_text()
    assert page.locator("#attention li").all_inner_texts()[-2:] == [
        "..: No forecast has been sent yet.",
        "Refused: 1 message. The dead letters say why.",
    ]
    quality = page.locator("#s0").inner_text()
    assert "The others: stuck meter (12), missing (6)." in quality
    assert "<u>high" in quality
    assert page.title() == "winnow report"
    assert page.locator("#s0 h2").inner_text() == f"{FARM} wind"
    assert page.locator("main").locator("img, i, u").count() == 0


def test_a_page_opens_on_the_newest_forecast_and_its_table_equals_the_message(site, page):
    forecast = next(site.store.messages.newest(Forecast, FARM, "day_ahead"))
    assert page.locator("#s0 h3").first.inner_text() == "What is next"
    rows = rows_of(page.locator("#s0 .next"))
    assert [row["Start (Asia/Shanghai)"] for row in rows] == [
        local(point.start, SHANGHAI) for point in forecast.points
    ]
    shown = [[number(row[c]) for c in ("Forecast (MW)", "Low (P10)", "High (P90)")] for row in rows]
    sent = [[p.value, p.quantiles["0.1"], p.quantiles["0.9"]] for p in forecast.points]
    assert np.array(shown) == pytest.approx(np.array(sent), abs=0.00501)


def test_the_bids_are_shown_copied_and_downloaded_exactly_and_a_name_stays_text(site, page):
    bids, part = next(site.store.messages.newest(Bids, "=1+1")), page.locator("#s1 .next")
    prices = [point.price for point in bids.points]
    assert [number(row["Buy at (<i>EUR)"]) for row in rows_of(part)] == prices
    with page.expect_download() as download:
        part.get_by_role("button", name="Download").press("Enter")
    assert download.value.suggested_filename == "1_1-day_ahead-2021-03-21.csv"
    saved = list(csv.DictReader(io.StringIO(download.value.path().read_text("utf-8-sig"))))
    assert [float(row["price"]) for row in saved] == prices
    assert (saved[0]["series"], saved[0]["start"]) == ("'=1+1", "2021-03-21T00:00:00+01:00")

    part.get_by_role("button", name="Copy").click()
    part.get_by_text("Copied.").wait_for()
    copied = io.StringIO(page.evaluate("navigator.clipboard.readText()"))
    assert list(csv.DictReader(copied, delimiter="\t")) == saved


def test_a_pointer_shows_only_its_own_times_bid(site, page):
    advice = list(site.store.messages.newest(Bids, "=1+1"))[3]
    cleared = {reading["start"]: reading["price"] for reading in site.feeds["market"]}
    figure, chart = drawn(page.locator("#s1"), "Bids and clearing")
    results = set()
    for bid in advice.points:
        page.mouse.move(*place_of(chart, local(bid.start, PARIS)))
        tip, price = tip_of(figure), cleared[bid.start.isoformat()]
        assert tip["Start (Europe/Paris)"] == local(bid.start, PARIS)
        assert number(tip["Buy at (<i>EUR)"]) == bid.price
        assert number(tip["Cleared at (<i>EUR)"]) == price
        assert tip["Chance to fill"] == f"{bid.fill_probability:.0%}"
        assert tip["Issued"] == local(advice.issued_at, PARIS)
        assert f"50% at {bid.curve[6].price:.2f}" in tip["Curve"]
        assert tip["Result"] == ("Filled" if bid.price >= price else "Not filled")
        results.add(tip["Result"])
    assert results == {"Filled", "Not filled"}


def test_a_future_point_has_both_edges_and_no_actual_and_the_chart_marks_now(site, page):
    point = next(site.store.messages.newest(Forecast, FARM, "day_ahead")).points[0]
    figure, chart = drawn(page.locator("#s0"), "Forecast and actual")
    page.mouse.move(*place_of(chart, "2021-03-21 00:00"))
    tip = tip_of(figure)
    edges = number(tip["Low (P10)"]), number(tip["High (P90)"])
    assert edges == pytest.approx((point.quantiles["0.1"], point.quantiles["0.9"]), abs=0.00501)
    assert "Actual (MW)" not in tip
    assert chart.evaluate("chart => chart.layout.shapes[0].x0") == "2021-03-20 18:30"


def test_the_charts_of_accuracy_hold_what_was_sent_and_name_the_worst_day(site, page):
    forecasts = list(site.store.messages.newest(Forecast, FARM, "day_ahead"))
    actual = {reading["start"]: reading["power_mw"] for reading in site.feeds["generation"]}
    points = [p for f in forecasts for p in f.points if p.end.timestamp() <= END]
    readings = np.array([actual[point.start.isoformat()] for point in points])
    errors = abs(readings - [point.value for point in points])
    days = np.array([local(point.start, SHANGHAI)[:10] for point in points])
    worst = max(set(days), key=lambda day: errors[days == day].mean())
    figure, chart = drawn(page.locator("#s0"), "Forecast and actual")
    assert f"The largest mean errors: {worst} (" in figure.inner_text()
    assert chart.evaluate("chart => chart.layout.annotations[0].text") == worst

    def table(title):
        figure, _ = drawn(page.locator("#s0"), title)
        figure.get_by_text("As a table").press("Enter")
        return rows_of(figure)

    horizons = table("Error by horizon")
    assert [number(row["Hours ahead"]) for row in horizons] == list(range(9, 33))
    means = [number(row["Day ahead"]) for row in horizons]
    assert np.mean(means) == pytest.approx(errors.mean(), rel=0.05)
    below = np.mean(readings < [point.quantiles["0.9"] for point in points])
    assert number(table("Calibration")[2]["Seen"]) == pytest.approx(100 * below, abs=1)
    assert table("Which model leads")[-1]["forest"] == "100.0%"


def test_a_drag_zooms_and_a_button_shows_all(page):
    figure, chart = drawn(page.locator("#s0"), "Forecast and actual")
    page.mouse.move(*place_of(chart, "2021-03-14 00:00"))
    page.mouse.down()
    page.mouse.move(*place_of(chart, "2021-03-16 12:00"), steps=4)
    page.mouse.up()
    view = chart.evaluate("chart => chart.layout.xaxis.range")
    assert ("2021-03-13 22" < view[0] < "2021-03-14 02", view[1][:10]) == (True, "2021-03-16")
    figure.get_by_role("button", name="Show all").click()
    assert chart.evaluate("chart => chart.layout.xaxis.range[0]") < "2021-03-09"


def test_the_calendar_gives_each_days_state_and_the_valuations_date(site, page):
    valuation = next(site.store.messages.newest(Valuation, FARM))
    part = page.locator("#s0 [data-part=value]")
    assert f"Valued on {local(valuation.issued_at, SHANGHAI)[:10]}." in part.inner_text()
    figure, chart = drawn(part, "training day")
    rows = rows_of(figure)
    assert [row["State"] == "Trained on" for row in rows] == [d.kept for d in valuation.samples]
    day = next(d for d in valuation.samples if local(d.start, SHANGHAI) == "2021-02-09 00:00")
    page.mouse.move(*place_of(chart, 9, "Feb 2021"))
    tip = tip_of(figure)
    assert tip["Day"] == "2021-02-09"
    assert number(tip["Value (<b>EUR a year)"]) == pytest.approx(day.value, abs=0.5)
    page.mouse.move(*place_of(chart, 30, "Feb 2021"))
    assert tip_of(figure) == {}


def test_the_keyboard_alone_reaches_a_series_its_chart_and_its_table(site, browser):
    forecast = next(site.store.messages.newest(Forecast, "=1+1", "day_ahead"))
    with opened(browser, site.report) as page:

        def tab_to(selector):
            for _ in range(30):
                page.keyboard.press("Tab")
                if page.evaluate("s => document.activeElement.matches(s)", selector):
                    return
            pytest.fail(f"Tab does not reach {selector}")

        tab_to("#fleet a[href='#s1']")
        page.keyboard.press("Enter")
        tab_to("#s1 .next .chart")
        for _ in range(3):
            page.keyboard.press("ArrowRight")
        tip = tip_of(page.locator("#s1 .next figure"))
        assert tip["Start (Europe/Paris)"] == "2021-03-21 02:00"
        assert tip["Forecast (<i>EUR)"] == f"{forecast.points[2].value:.2f}"
        tab_to("#s1 .next .scroll")
        page.keyboard.press("Control+A")
        assert f"{forecast.points[-1].value:.2f}" in page.evaluate("String(getSelection())")

        page.go_back()
        page.wait_for_function("() => scrollY < 400")
        blank = "document.querySelectorAll('.chart:not(:has(.trace, .hm))').length"
        assert page.evaluate(blank) > 0
        page.evaluate(f"addEventListener('beforeprint', () => {{ window.blank = {blank} }})")
        page.pdf()
        assert page.evaluate("window.blank") == 0
        assert barriers(page) == []


def test_on_a_phone_a_tap_shows_its_point_in_the_same_view_and_nothing_is_cut(site, browser):
    with opened(browser, site.report, **PHONE) as page:
        assert "<b>EUR" in page.locator("#fleet [data-label='Money saved']").first.inner_text()
        figure, chart = drawn(page.locator("#s0"), "Forecast and actual")
        for _ in range(3):
            figure.get_by_role("button", name="Zoom in").tap()
        view = chart.evaluate("chart => chart.layout.xaxis.range")
        for hour in ("2021-03-16 20:00", "2021-03-16 20:00", "2021-03-17 03:00"):
            page.touchscreen.tap(*place_of(chart, hour))
            assert tip_of(figure)["Start (Asia/Shanghai)"] == hour
        assert chart.evaluate("chart => chart.layout.xaxis.range") == view

        page.get_by_text("With each bid's curve").tap()
        page.locator("#s1 .long").first.wait_for()
        cut = """() => [...document.querySelectorAll("td, th, .scroll, .tile, p, li, h2")]
            .filter(one => one.scrollWidth > one.clientWidth + 1 && one.clientWidth)
            .map(one => one.outerHTML.slice(0, 100))"""
        assert page.evaluate(cut) == []
        assert page.evaluate("document.documentElement.scrollWidth") == 390
        assert barriers(page) == []


def test_a_large_fleets_series_are_drawn_only_when_one_is_opened(site, browser, tmp_path):
    farm, spot, _, silent = site.summaries
    others = [
        replace(silent, series=silent.series.model_copy(update={"name": f"r{n}"}))
        for n in range(99)
    ]
    closing = {"description": "</noscript><img src=x>"}
    farm = replace(farm, series=farm.series.model_copy(update=closing))
    write_report([farm, *others[1:], spot], tmp_path / "fleet.html")
    with opened(browser, tmp_path / "fleet.html") as page:
        assert page.locator("#fleet tbody tr").count() == 100
        assert page.locator(".chart").count() == 0
        page.locator("#s0 > summary").click()
        page.locator("#s0").get_by_text(closing["description"]).wait_for()
        assert page.locator("main img").count() == 0
        page.get_by_role("searchbox").fill("PRICE")
        assert page.locator("#fleet tbody tr:visible").count() == 1
        page.locator("#fleet").get_by_role("link", name="=1+1").click()
        _, chart = drawn(page.locator("#s99"), "Forecast and actual")
        assert chart.evaluate("chart => chart.data.at(-1).y.length") >= 288
