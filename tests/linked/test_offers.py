import numpy as np
import pytest

from tests import sites
from tests.live import Service
from tests.processes import winnow
from tests.sites import replayed
from winnow.trading.offers import best_offers, revenue

TIMES = sites.hours("2021-01-01", 70)
SPOT = sites.MARKET | {"models": ["naive"]}
TOWN = sites.TOWN | {"models": ["regression"], "retention": {"enabled": False}}
OFFER = {"price": "spot", "imbalance": "late"}
MARKETS = {"spot": SPOT, "late": sites.IMBALANCE}


def feeds(edge=8):
    markets = sites.spot_market(TIMES), sites.imbalance_market(TIMES, edge=edge)
    return sites.together(sites.wind_farm(TIMES), sites.town(TIMES), *markets)


def traded(folder, farm, town, edge=8):
    series = {"farm": sites.FARM | farm, "town": TOWN | town} | MARKETS
    return replayed(folder, series, feeds(edge), "2021-03-01", "2021-03-08")


def first(topics, topic, series):
    return next(message for message in topics[topic] if message["series"] == series)


def column(message, name):
    return np.array([point.get(name) or point["quantiles"][name] for point in message["points"]])


@pytest.mark.parametrize(
    ("gap", "spread", "impact"), [(6, 0, 0.5), (4, 10, 0), (-3, 5, 0.2), (1, 0, 0)]
)
def test_no_other_offer_in_the_band_earns_more(gap, spread, impact):
    outcomes = np.sort(np.random.default_rng(0).gamma(3, 10, (1, 400)))
    prices, tried = np.array([50, 50 - gap + spread, 50 - gap - spread]), np.linspace(10, 60, 501)
    costs, band = np.full((2, 1), spread), np.array([[10.0], [60.0]])
    best = best_offers(outcomes, np.array([gap]), costs, impact, band)
    earned = [revenue(sold, outcomes, prices, impact).mean() for sold in (best, *tried)]
    assert earned[0] >= max(earned) - 1e-6


def test_a_plant_and_a_load_each_gain_from_an_edge_and_are_settled_by_the_formula(tmp_path):
    offer = {"offer": OFFER | {"impact": 0.4}}
    topics, given = traded(tmp_path, offer, offer), feeds()
    day = slice(24 * 60, 24 * 61)
    price, late = np.reshape([message["price"] for message in given["market"]], (2, -1))[:, day]
    for name, topic, sign in (("farm", "generation", 1), ("town", "load", -1)):
        sent, forecast = first(topics, "offers", name), first(topics, "forecasts", name)
        x, y = column(sent, "energy_mwh"), np.array([m["power_mw"] for m in given[topic][day]])
        assert (sent["forecast_id"], sent["edge"]) == (forecast["id"], True)
        assert (column(forecast, "0.1") - 1e-5 <= x).all()
        assert (x <= column(forecast, "0.9") + 1e-5).all()
        assert (sign * (x - column(forecast, "value")))[:12].mean() > 0
        scores = [s["offer"] for s in topics["scores"] if s["series"] == name and "offer" in s]
        by_hand = sign * (x * price + (y - x) * (late - sign * 0.4 * (y - x))).sum()
        assert scores[0]["revenue"] == pytest.approx(by_hand)
        assert scores[0]["perfect_revenue"] == pytest.approx(sign * y @ price)
        assert column(sent, "expected_revenue").sum() == pytest.approx(by_hand, rel=0.3)
        gains = [score["revenue"] - score["forecast_revenue"] for score in scores]
        assert (len(gains), sum(gains) > 0) == (5, True)
        assert all(score["best_revenue"] > score["revenue"] for score in scores)


def test_without_an_edge_it_is_the_cheapest_quantile(tmp_path):
    money = {"currency": "EUR", "over": 30, "under": 10}
    told = {"offer": OFFER, "money": money, "quantiles": [0.1, 0.25, 0.9]}
    topics = traded(tmp_path, {"offer": OFFER}, told, edge=0)
    for name, level in (("farm", "0.5"), ("town", "0.25")):
        sent, forecast = first(topics, "offers", name), first(topics, "forecasts", name)
        assert not sent["edge"]
        assert column(sent, "energy_mwh") == pytest.approx(column(forecast, level), abs=0.7)


def test_a_bid_is_for_the_energy_that_another_series_is_forecast_to_need(tmp_path):
    def run(quantity):
        spot = SPOT | {"bid": {"side": "buy", "worth": 200, "quantity": quantity}}
        given = sites.town(TIMES) | sites.spot_market(TIMES)
        return replayed(tmp_path, {"town": TOWN, "spot": spot}, given, "2021-03-01", "2021-03-02")

    named, one = run("town"), run(1)
    mwh = column(first(named, "forecasts", "town"), "value")
    bids, each = first(named, "bids", "spot"), first(one, "bids", "spot")
    assert column(bids, "quantity") == pytest.approx(mwh)
    assert column(bids, "expected_profit") == pytest.approx(mwh * column(each, "expected_profit"))
    profits = [first(topics, "scores", "spot")["profit"] for topics in (named, one)]
    assert mwh.min() < profits[0] / profits[1] < mwh.max()


def test_live_each_revision_of_a_forecast_has_its_offers(tmp_path):
    farm = sites.FARM | {"models": ["power_curve"], "offer": OFFER}
    service = Service(tmp_path, {"farm": farm} | MARKETS, "2021-03-01 08:59")
    (hasty,) = service.run("2021-03-01 09:00", 30, ingest_lag=3600, topic="offers")
    (revised,) = service.run("2021-03-01 09:01", topic="offers")
    assert hasty["forecast_id"] != revised["forecast_id"]
    assert revised["points"][0]["expected_revenue"] is None
    assert "no recent interval with the prices spot and late" in revised["warnings"][-1]["message"]


def test_winnow_forecast_gives_the_offers_of_a_replay(tmp_path):
    total = {"kind": "portfolio", "timezone": "UTC", "members": {"farm": 1, "town": -1}}
    farm, town = sites.FARM | {"models": ["naive"]}, TOWN | {"models": ["naive"]}
    series = {"farm": farm, "town": town, "net": total | {"offer": OFFER}} | MARKETS
    sent = first(
        replayed(tmp_path, series, feeds(), "2021-03-01 09:00", "2021-03-02"), "offers", "net"
    )
    options = "--at", "2021-03-01T09:00Z", "--out", tmp_path / "offers.csv", "--table", "offers"
    assert "sell MWh" in winnow("forecast", tmp_path / "winnow.toml", *options).stdout
    written = sites.pd.read_csv(tmp_path / "offers.csv").energy_mwh
    assert written.tolist() == column(sent, "energy_mwh").tolist()
    assert written.max() < 0, "a net position that is short buys"


def test_what_the_grid_will_not_take_is_not_offered_and_the_day_is_still_settled(tmp_path):
    given = sites.together(feeds(), sites.wind_farm(TIMES, "other", seed=1))
    day = {
        "start": "2021-03-02T00:00Z",
        "end": "2021-03-03T00:00Z",
        "available_at": "2021-02-28T00:00Z",
    }
    given["availability"] = [day | {"series": "farm", "available_mw": 0, "reason": "curtailment"}]
    total = {"kind": "portfolio", "timezone": "UTC", "members": ["farm", "other"], "offer": OFFER}
    series = dict.fromkeys(("farm", "other"), sites.FARM | {"offer": OFFER}) | {
        "total": total,
        "town": TOWN,
    }
    topics = replayed(tmp_path, series | MARKETS, given, "2021-03-01", "2021-03-03 03:00")
    farm, other, both = (
        np.array([point["energy_mwh"] for point in first(topics, "offers", name)["points"]])
        for name in ("farm", "other", "total")
    )
    assert farm == pytest.approx(0, abs=1e-3)
    assert both == pytest.approx(other, abs=2)
    assert {s["series"] for s in topics["scores"] if "offer" in s} == {"farm", "other", "total"}


def test_prices_that_have_stopped_give_no_edge(tmp_path):
    given = feeds()
    given["market"] = [
        m for m in given["market"] if m["series"] == "spot" or m["start"] < "2021-02-20"
    ]
    series = {"farm": sites.FARM | {"offer": OFFER}, "town": TOWN} | MARKETS
    (sent,) = replayed(tmp_path, series, given, "2021-03-01", "2021-03-02")["offers"]
    assert (sent["edge"], sent["warnings"][-1]["code"]) == (False, "missing_input")


def test_live_bids_are_sent_again_when_their_quantity_comes(tmp_path):
    spot = SPOT | {"bid": {"side": "buy", "quantity": "farm"}}
    service = Service(tmp_path, {"farm": sites.FARM, "spot": spot}, "2021-01-10 08:00")
    service.receive("market", sites.spot_market(TIMES[:240])["market"], "2021-01-10 08:00")
    service.run("2021-01-10 08:00")
    service.stuck = {"forecast/day_ahead/farm"}
    (without,) = service.run("2021-01-10 09:00", 25, topic="bids")
    service.stuck = set()
    (again,) = service.run("2021-01-10 09:01", topic="bids")
    assert (without["points"][0]["quantity"], again["points"][0]["quantity"] > 0) == (None, True)
