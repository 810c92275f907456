"""Series that name each other: what is filled in, and what is refused."""

import pytest

from tests.sites import FARM, IMBALANCE, MARKET, REGION, TOWN
from winnow.config import settings_of

TOTAL = {"kind": "portfolio", "timezone": "UTC", "members": ["farm"]}
OFFER = {"price": "spot", "imbalance": "late"}
ALONE = {"farm": FARM, "town": TOWN, "spot": MARKET, "late": IMBALANCE, "region": REGION}


def series_with(**tables):
    return settings_of({"series": ALONE | tables}).series


def test_a_portfolio_takes_what_it_does_not_say_from_its_members():
    quick = FARM | {"resolution": "15min", "gate": "11:00", "intraday_hours": 2}
    weighted = {"kind": "portfolio", "timezone": "UTC", "weights": {"quick": 1, "town": -0.5}}
    total = series_with(quick=quick, total=weighted)["total"]
    assert total.members == {"quick": 1, "town": -0.5}
    assert (total.resolution, total.gate, total.intraday_hours) == ("1h", 11 * 3600, 0)


def test_advice_makes_no_cycle():
    spot = MARKET | {"inputs": ["farm"]}
    assert series_with(farm=FARM | {"offer": OFFER}, spot=spot)["spot"].links.depth == 1


@pytest.mark.parametrize(
    ("tables", "complaint"),
    [
        ({"a": TOTAL | {"members": ["fram"]}}, "a.members .* 'fram'. Did you mean 'farm'"),
        ({"a": TOTAL | {"members": ["a"]}}, "cycle: a reads a"),
        ({"a": TOTAL, "farm": FARM | {"inputs": ["a"]}}, "cycle: (a reads farm|farm reads a)"),
        ({"a": TOTAL | {"members": ["farm", "farm"]}}, "'farm' twice"),
        ({"a": TOTAL | {"members": []}}, "a.members"),
        ({"a": TOTAL | {"members": ["*"]}}, "there is no .series"),
        ({"a": TOTAL | {"members": ["farm", "region"]}}, "farm in MW and region in MWh"),
        ({"a": TOTAL | {"resolution": "30min"}}, "must be a whole multiple"),
        ({"a": TOTAL | {"resolution": "1mo"}}, "must be the same"),
        ({"a": TOTAL | {"timezone": "Asia/Tokyo"}}, "a.timezone differs"),
        ({"a": TOTAL | {"gate": "08:00"}}, "a.gate is earlier"),
        ({"a": TOTAL | {"days_ahead": 2}}, "a.days_ahead is more"),
        ({"a": TOTAL | {"models": ["forest"]}}, "does not apply to a portfolio"),
        ({"a": TOTAL | {"members": ["farm", "town"], "offer": OFFER}}, "either sold or bought"),
        ({"farm": FARM | {"offer": OFFER | {"price": "town"}}}, "town, which is no price"),
        ({"spot": MARKET | {"inputs": ["region"]}}, "forecast as months_ahead"),
        ({"spot": MARKET | {"inputs": ["farm"], "gate": "08:00"}}, "whose gate is later"),
        ({"spot": MARKET | {"bid": {"side": "buy", "quantity": "late"}}}, "a series in MW"),
        ({"spot": MARKET | {"bid": {"side": "buy", "quantity": -1}}}, "should be above 0"),
    ],
)
def test_what_cannot_work_says_why(tables, complaint):
    with pytest.raises(ValueError, match=complaint):
        series_with(**tables)
