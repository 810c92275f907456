"""What a series' page says, without a browser."""

import re
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

import numpy as np
import pandas as pd
import pytest

from tests import sites
from winnow.config import load_settings, settings_of
from winnow.replay import run_steps, store_of_files
from winnow.schemas.outputs import Score
from winnow.views.columns import Times
from winnow.views.concerns import bad_weeks, of_month
from winnow.views.series_page import series_page
from winnow.views.summary import summarise
from winnow.views.year_totals import MONTHS_CORRELATE, total_band

NAIVE = {"models": ["naive"]}


@contextmanager
def pages(folder, series, feeds, start, end, points=3000):
    settings = load_settings(sites.write_site(folder, series, feeds))
    with store_of_files(settings) as store, ThreadPoolExecutor(1) as pool:
        run_steps(store, settings, sites.at(start), sites.at(end), pool)
        yield [series_page(one, points) for one in summarise(store, settings, sites.at(end))]


def moves_of(reasons):
    found = (re.fullmatch(r"(.*): ([+-][\d,.]+) \S+\.", line) for line in reasons.inputs)
    return {match[1]: float(match[2].replace(",", "")) for match in found if match}


def test_the_input_that_moved_a_forecast_is_named_with_its_true_part(tmp_path):
    """The price is 2 for each GW of demand, and tomorrow's demand is 5 GW above its mean."""
    times, random = sites.hours("2021-01-01", 41), np.random.default_rng(0)
    demand = 50 + random.normal(0, 4, 41).repeat(24) + random.normal(0, 2, len(times))
    demand[-24:] += demand[-30 * 24 : -48].mean() + 5 - demand[-24:].mean()
    prices = 2 * demand + random.normal(0, 0.5, len(times))
    market = [
        {"series": "spot", "start": time.isoformat(), "price": price}
        for time, price in zip(times[:-24], prices, strict=False)
    ]
    indicators = [
        {
            "source": "spot",
            "time": time.isoformat(),
            "issued_at": (time.normalize() - sites.DAY).isoformat(),
            "values": {"demand_gw": value, "noise": random.normal()},
        }
        for time, value in zip(times, demand, strict=True)
    ]
    series = {"spot": sites.MARKET | {"models": ["ridge"]}}
    feeds = {"market": market, "indicators": indicators}
    with pages(tmp_path, series, feeds, "2021-02-09", "2021-02-09T10:00") as (page,):
        moves = moves_of(page.reasons)
        (cause, move), *others = moves.items()
        assert cause.startswith("demand_gw averages")
        assert move == pytest.approx(10, abs=1)
        assert not any("noise" in words for words, _ in others)
        difference = float(re.search(r"That is (\S+)", page.reasons.lead)[1])
        assert sum(moves.values()) == pytest.approx(difference, abs=0.1)
        assert page.reasons.models[0].startswith("ridge has")


def test_a_dead_feed_shows_as_a_gap_and_a_fallback_throughout(tmp_path):
    feeds = sites.wind_farm(sites.hours("2021-01-01", 40))
    with pages(tmp_path, {"farm": sites.FARM}, feeds, "2021-02-06", "2021-02-15") as (page,):
        assert page.quality[:2] == [
            "960 of 1,080 intervals since 2021-01-01 are sound. The others: missing (120).",
            "The last sound reading is for 2021-02-09 23:00.",
        ]
        assert any("forecasts fell back on the naive forecast" in line for line in page.quality)
        assert page.upcoming.warnings[0].startswith("This is a fallback: no ")
        assert page.reasons.inputs == []
        assert "naive has 100%, and that forecast is a fallback" in page.charts[-1].note
        concerns = " ".join(concern.text for concern in page.summary.concerns)
        assert "No reading since" in concerns
        assert page.summary.forecast.fallback in concerns
        assert page.last_reading == sites.at("2021-02-10")

        missed = summarise(page.summary.store, load_settings(tmp_path / "winnow.toml"), 1613400000)
        due = "The forecast that was due at 2021-02-15 09:00 UTC has not been made."
        assert missed[0].concerns[0] == (True, due)


def test_a_count_of_refused_messages_that_stops_short_says_so(tmp_path):
    feeds = sites.wind_farm(sites.hours("2021-01-01", 10))
    for reading in feeds["generation"][-50:]:
        reading["power_mw"] = "high"
    span = "2021-01-11", "2021-01-11T01:00"
    with pages(tmp_path, {"farm": sites.FARM | NAIVE}, feeds, *span, points=300) as (page,):
        assert any(line.startswith("Refused 30 messages like") for line in page.quality)
        assert "More were refused: these counts are of the newest 30 messages." in page.quality


def test_months_add_up_to_years_and_what_is_awaited_is_named(tmp_path):
    months = sites.region("2016-01", "2021-09")
    feeds = sites.cities(["city"], range(2010, 2021)) | {"consumption": months}
    series = {"region": sites.REGION | NAIVE, "city": sites.CITY | NAIVE}
    with pages(tmp_path, series, feeds, "2020-12-31", "2021-10-05") as (region, city):
        values = [point.value for point in region.summary.forecast.points]
        year = sum(month["energy_mwh"] for month in months[-9:]) + sum(values[:3])
        twelve, this_year, next_year = region.upcoming.lines
        assert twelve.startswith(f"2021-10 to 2022-09 in all: {sum(values):,.0f} MWh, with an")
        assert this_year.startswith(f"The year 2021, of which 9 months measured: {year:,.0f} MWh")
        assert next_year == "The whole of 2022 is awaited: it follows the figure for 2021-12."
        assert region.awaited == []
        assert city.awaited == ["The forecast for 2022 is awaited: it follows the figure for 2021."]
        assert re.match(r"2021: \d+ amount, and 80% likely between", city.upcoming.lines[0])


def test_a_totals_band_holds_what_it_promises_for_months_that_correlate_so():
    random, sizes = np.random.default_rng(0), np.linspace(1, 4, 12)
    shared, own = random.normal(size=(20_000, 1)), random.normal(size=(20_000, 12))
    errors = sizes * (np.sqrt(MONTHS_CORRELATE) * shared + np.sqrt(1 - MONTHS_CORRELATE) * own)
    low, high = total_band(100 + np.quantile(errors, [0.1, 0.9], axis=0).T)
    totals = 1200 + errors.sum(axis=1)
    assert np.mean((low < totals) & (totals < high)) == pytest.approx(0.8, abs=0.01)


def test_a_round_that_has_closed_is_not_offered_as_the_next(tmp_path):
    starts = pd.date_range("2020-01", periods=9, freq="MS", tz="UTC")
    rounds = [{"series": "a", "start": t.isoformat(), "price": 50 + t.month} for t in starts]
    rounds.append(
        {"series": "a", "start": "2020-10-01T00:00Z", "available_at": "2020-09-20T00:00Z"}
    )
    series = {"a": {"kind": "auction", "timezone": "UTC"} | NAIVE}
    for end, awaited in (("2020-09-25", ""), ("2020-10-02", "The round of 2020-10-01 has closed.")):
        with pages(tmp_path, series, {"market": rounds}, "2020-09-10", end) as (page,):
            assert page.upcoming.lines[0].startswith("2020-10-01: ")
            assert "".join(page.awaited).partition(" The next round is awaited")[0] == awaited


def test_a_portfolio_is_explained_by_its_members_and_shows_its_offer(tmp_path):
    times = sites.hours("2021-01-01", 20)
    feeds = sites.together(
        sites.wind_farm(times),
        sites.town(times),
        sites.spot_market(times),
        sites.imbalance_market(times),
    )
    net = {"kind": "portfolio", "timezone": "UTC", "weights": {"farm": 1, "town": -1}}
    net["offer"] = {"price": "spot", "imbalance": "late"}
    series = {"net": net, "farm": sites.FARM | NAIVE, "town": sites.TOWN | NAIVE}
    series |= {"spot": sites.MARKET | NAIVE, "late": sites.IMBALANCE}
    with pages(tmp_path, series, feeds, "2021-01-15", "2021-01-15T10:00") as (page, *_):
        town = next(move for words, move in moves_of(page.reasons).items() if "town" in words)
        assert town == pytest.approx(60 * 10 / 14, abs=5)  # Its Saturday, less a usual day's share.
        headings, *rows = page.upcoming.chart.rows()
        assert headings[1] == "Sell (MWh)"
        total = sum(float(row[1].replace(",", "")) for row in rows)
        assert page.upcoming.lines[1].startswith(f"Offer to sell {total:,.0f} MWh in all,")


def test_a_bad_week_is_not_hidden_by_its_month():
    town = settings_of({"series": {"town": sites.TOWN}}).series["town"]
    fields = {"points": 24, "mae": 1, "cost": 1, "naive_cost": 2, "cost_unit": "MWh"}
    held = [0.85] * 12 + [0.49] * 7 + [0.85] * 11
    scores = [Score.model_construct(id=str(n), coverage=c, **fields) for n, c in enumerate(held)]
    assert list(of_month(town, scores)) == []
    (week,) = bad_weeks(town, scores)
    assert (week.first.id, week.last.id, week.fault) == ("12", "18", "the 80% band held only 49%")
    assert list(bad_weeks(town, scores[:14])) == []


def test_the_hour_that_comes_twice_is_told_apart():
    town = settings_of({"series": {"town": sites.TOWN | {"timezone": "Europe/Paris"}}})
    starts = sites.at("2021-10-31") + 3600 * np.arange(3)
    assert Times.of(town.series["town"], starts).cells() == [
        "2021-10-31 02:00 (first)",
        "2021-10-31 02:00 (second)",
        "2021-10-31 03:00",
    ]


def test_a_missing_month_neither_shifts_the_trend_nor_hides_why_a_year_has_no_total(tmp_path):
    months = sites.region("2016-01", "2021-09")
    for number, month in enumerate(months):
        month["energy_mwh"] = (100 + 20 * (number % 12)) * 1.03 ** (number / 12)
    del months[-7]
    series, span = {"region": sites.REGION | NAIVE}, ("2021-09-20", "2021-10-05")
    with pages(tmp_path, series, {"consumption": months}, *span) as (page,):
        assert "The trend: the last 12 months were +3.0% on a year earlier." in page.reasons.inputs
        assert "The year 2021 has no total, since a figure is lacking for 1 month." in (
            page.upcoming.lines
        )


def test_an_announced_outage_is_a_reason_and_a_curtailment_is_in_the_headline(tmp_path):
    times, notice = sites.hours("2021-01-01", 20), {"available_at": "2021-01-10T00:00Z"}
    notice |= {"start": "2021-01-16T00:00Z", "end": "2021-01-17T00:00Z"}
    feeds = sites.together(sites.wind_farm(times, "down"), sites.wind_farm(times, "held"))
    feeds["availability"] = [
        notice | {"series": "down", "available_mw": 10, "reason": "maintenance"},
        notice | {"series": "held", "available_mw": 0.5, "reason": "curtailment"},
    ]
    series = dict.fromkeys(("down", "held"), sites.FARM | NAIVE)
    with pages(tmp_path, series, feeds, "2021-01-15", "2021-01-15T10:00") as (down, held):
        mean = np.mean([point.value for point in down.summary.forecast.points])
        move = moves_of(down.reasons)["An announced outage leaves 10% of the capacity"]
        assert move == pytest.approx(-9 * mean, rel=0.01)
        assert held.upcoming.lines[0].endswith("curtailment the grid takes 12 MWh.")


def test_past_bids_keep_their_side_and_a_cleared_market_says_so(tmp_path):
    feeds, span = sites.spot_market(sites.hours("2021-01-01", 20)), ("2021-01-15", "2021-01-16T20")
    with pages(tmp_path, {"spot": sites.MARKET | NAIVE}, feeds, *span) as (page,):
        assert page.awaited[0].startswith("The market has cleared for this forecast.")
        seller = settings_of({"series": {"spot": sites.MARKET | {"bid": {"side": "sell"}}}})
        later = series_page(summarise(page.summary.store, seller, page.summary.now)[0], 3000)
        assert later.charts[1].data() == page.charts[1].data()
