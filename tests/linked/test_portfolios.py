import numpy as np
import pytest
from scipy.special import ndtri

from tests import sites
from tests.guard.places import codes
from tests.live import Service
from tests.sites import band_width, replayed, values
from winnow.forecaster.portfolio.comovement import total_quantiles
from winnow.forecaster.state.shared import SHARED_LEVELS
from winnow.models.model import NORMAL_SCORES
from winnow.schedule.live import GRACE_SECONDS

TIMES = sites.hours("2021-01-01", 80)
TOWN = sites.TOWN | {"models": ["regression"], "retention": {"enabled": False}}
PLAIN = sites.FARM | {"models": ["power_curve"]}


def portfolio(members, **more):
    return {"kind": "portfolio", "timezone": "UTC", "members": members} | more


def by_series(messages):
    names = dict.fromkeys(message["series"] for message in messages)
    return {name: [one for one in messages if one["series"] == name] for name in names}


@pytest.mark.parametrize(("correlation", "weight"), [(0, 1), (0.6, 1), (0.6, -1), (1, 2)])
def test_gaussian_members_add_up_as_the_textbook_says(correlation, weight):
    members = np.array([10 + 3 * ndtri(SHARED_LEVELS), 20 + 4 * ndtri(SHARED_LEVELS)])[:, None]
    loadings = np.full((1, 2), np.sqrt(correlation))
    spread = np.sqrt(3**2 + (4 * weight) ** 2 + 2 * correlation * 3 * 4 * weight)
    found = total_quantiles(members, np.array([1.0, weight]), loadings)[0, 3:-3]
    assert found == pytest.approx(10 + 20 * weight + spread * NORMAL_SCORES[3:-3], abs=0.1 * spread)


@pytest.fixture(scope="module")
def fleet(tmp_path_factory):
    farms = {"farm": 0, "twin": 0, "far": 1}
    feeds = [sites.wind_farm(TIMES, name, seed) for name, seed in farms.items()]
    feeds = sites.together(*feeds, sites.town(TIMES), sites.solar_plant(TIMES))
    series = dict.fromkeys(farms, sites.FARM) | {"town": TOWN, "plant": sites.PLANT}
    series |= {
        "alike": portfolio(["farm", "twin"]),
        "apart": portfolio(["farm", "far"]),
        "net": portfolio({"apart": 1, "plant": 2, "town": -0.1}),
    }
    topics = replayed(tmp_path_factory.mktemp("fleet"), series, feeds, "2021-02-25", "2021-03-20")
    return feeds, by_series(topics["forecasts"]), by_series(topics["scores"])


def test_a_net_position_of_portfolios_is_its_members_weighted_sum(fleet):
    _, forecasts, _ = fleet
    weights = {"farm": 1, "far": 1, "plant": 2, "town": -0.1}
    for day, net in enumerate(forecasts["net"]):
        parts = sum(weight * values(forecasts[name][day]) for name, weight in weights.items())
        assert values(net) == pytest.approx(parts, abs=1e-5)


def test_from_the_first_day_bands_follow_how_the_errors_go_together(fleet):
    widths = {name: band_width(own[0]) for name, own in fleet[1].items()}
    assert widths["alike"] / (widths["farm"] + widths["twin"]) > 0.93
    assert widths["apart"] / (widths["farm"] + widths["far"]) < 0.85


def test_it_is_scored_on_the_sum_of_the_readings_and_its_band_holds(fleet):
    feeds, forecasts, scores = fleet
    first = forecasts["apart"][0]
    day = [m for m in feeds["generation"] if m["start"][:10] == first["points"][0]["start"][:10]]
    actual = np.reshape([m["power_mw"] for m in day if m["series"] in ("farm", "far")], (2, 24))
    assert scores["apart"][0]["mae"] == pytest.approx(abs(actual.sum(0) - values(first)).mean())
    for name in ("apart", "net"):
        assert len(scores[name]) == len(scores["farm"]) > 20
        assert 0.72 < np.mean([score["coverage"] for score in scores[name]]) < 0.88


def test_quarter_hours_are_averaged_and_a_member_with_nothing_is_not_0(tmp_path):
    quarters = sites.pd.date_range(TIMES[0], periods=96 * 12, freq="15min")
    series = {"quick": PLAIN | {"resolution": "15min"}, "new": TOWN}
    series |= {"hourly": portfolio(["quick"], resolution="1h"), "both": portfolio(["quick", "new"])}
    feeds = sites.wind_farm(quarters, "quick")
    found = by_series(replayed(tmp_path, series, feeds, "2021-01-10", "2021-01-11")["forecasts"])
    hourly = values(found["quick"][0]).reshape(24, 4).mean(axis=1)
    assert values(found["hourly"][0]) == pytest.approx(hourly, abs=1e-5)
    assert values(found["both"][0]) == pytest.approx(2 * hourly, abs=1e-5)
    assert "nothing to forecast from" in found["both"][0]["warnings"][0]["message"]


def test_a_province_follows_each_city_and_one_that_is_late_keeps_its_share(tmp_path):
    energy = sites.region("2017", "2021-03", "north") + sites.region("2017", "2021-02", "south")
    total = sites.region("2017", "2021-02", "all")
    series = dict.fromkeys(("north", "south"), sites.REGION | {"models": ["naive"]})
    series["all"] = portfolio(["north", "south"])
    topics = replayed(tmp_path, series, {"consumption": energy + total}, "2021-02-15", "2021-04-15")
    found = by_series(topics["forecasts"])
    whole, late = found["all"]
    assert values(whole) == pytest.approx(values(found["north"][0]) + values(found["south"][0]))
    assert values(late) == pytest.approx(2 * values(found["north"][1]), rel=0.1)
    assert (codes(whole), codes(late), topics["dead-letters"]) == ([], ["member_in_doubt"], [])


@pytest.fixture
def service(tmp_path):
    series = {"farm": PLAIN, "stuck": PLAIN, "total": portfolio(["farm", "stuck"])}
    service = Service(tmp_path, series, "2021-01-10 08:00")
    for name in ("farm", "stuck"):
        service.receive(
            "weather", sites.wind_farm(TIMES[:264], name)["weather"], "2021-01-10 08:00"
        )
    service.run("2021-01-10 08:00")
    return service


def test_live_a_portfolio_follows_its_members_at_once(service):
    sent = service.run("2021-01-10 09:00", 3)
    assert [message["series"] for message in sent[2:]] == ["total"]
    assert "ingest_behind" not in codes(sent[2])


def test_a_stuck_member_delays_nothing_past_the_grace_and_then_brings_a_revision(service):
    service.stuck = {"forecast/day_ahead/stuck"}
    assert [message["series"] for message in service.run("2021-01-10 09:00", 10)] == ["farm"]
    (hasty,) = service.run("2021-01-10 09:00:10", GRACE_SECONDS - 10)
    assert "late, so that an earlier or a plain forecast stands in: stuck" in str(hasty["warnings"])
    assert service.run("2021-01-10 09:01") == []
    service.stuck = set()
    member, revised = service.run("2021-01-10 09:02")
    assert (revised["revision"], "ingest_behind" in codes(revised)) == (1, False)
    assert values(revised) == pytest.approx(2 * values(member), abs=1e-5)
    assert values(hasty) == pytest.approx(values(revised), abs=1e-3)


@pytest.mark.parametrize("members", [["farm", "stuck"], {"farm": 1, "stuck": 2}])
def test_a_total_is_not_scored_against_other_weights(service, tmp_path, members):
    service.run("2021-01-10 09:00")
    series = {"farm": PLAIN, "stuck": PLAIN, "total": portfolio(members)}
    again = Service(tmp_path, series, "2021-01-12 00:00")
    for name in ("farm", "stuck"):
        readings = sites.wind_farm(TIMES[:264], name)["generation"]
        again.receive("generation", readings, "2021-01-12 00:00")
    scored = [score["series"] for score in again.run("2021-01-12 00:00", 30, topic="scores")]
    assert ("total" in scored) == isinstance(members, list)
    assert len(again.store.unsettled("total")) == 1


def test_a_member_without_readings_is_named_for_stopping_the_scores(tmp_path):
    feeds = sites.wind_farm(TIMES[:480])
    feeds["weather"] += sites.wind_farm(TIMES[:480], "mute")["weather"]
    series = {"farm": PLAIN, "mute": PLAIN, "total": portfolio(["farm", "mute"])}
    alerts = replayed(tmp_path, series, feeds, "2021-01-10", "2021-01-16")["alerts"]
    (alert,) = (one for one in alerts if one["code"] == "unscored")
    assert (alert["series"], alert["message"][-17:]) == ("total", "readings of mute.")


def test_a_silent_solar_member_is_not_taken_to_be_as_small_as_its_nights(tmp_path):
    plant = sites.solar_plant(TIMES[:480])
    del plant["generation"][24 * 11 :]
    feeds = sites.together(sites.wind_farm(TIMES[:480]), plant)
    series = {"farm": PLAIN, "plant": sites.PLANT | {"models": ["naive"]}}
    series["total"] = portfolio({"farm": 1, "plant": 20})
    sent = replayed(tmp_path, series, feeds, "2021-01-08", "2021-01-18")
    days = {one["id"]: one["points"][0]["start"][:10] for one in sent["forecasts"]}
    scores = [one for one in sent["scores"] if one["series"] == "total"]
    whole = [days[one["forecast_id"]] for one in scores if one["points"] == 24]
    assert whole == ["2021-01-09", "2021-01-10", "2021-01-11"]
