import json

import pytest

from tests import sites
from tests.records import taken
from tests.sites import at
from winnow.feeds.intake import Intake
from winnow.feeds.letters import Origin
from winnow.schemas.settings import Settings

SHANGHAI = {"timezone": "Asia/Shanghai"}
SERIES = {
    "farm": sites.FARM | SHANGHAI,
    "spot": sites.MARKET | SHANGHAI,
    "jepx": sites.MARKET | SHANGHAI | {"published": "D-1 10:30"},
    "region": sites.REGION | {"published": "+20d"},
}
NOON = {"series": "farm", "start": "2021-06-02T12:00", "power_mw": 5}


def decode(topic, message, sent=None):
    origin = Origin("here", 0, 1000 * at(sent) if sent else 0)
    (result,) = taken(Intake(Settings(series=SERIES)), topic, message, origin)
    return result


@pytest.mark.parametrize(
    "start", ["2021-06-02T04:00Z", "2021-06-02T12:00+08:00", "2021-06-02 12:00"]
)
def test_utc_offset_and_local_stamps_are_the_same_instant(start):
    assert decode("generation", NOON | {"start": start}).time == at("2021-06-02 04:00")


@pytest.mark.parametrize(
    ("topic", "message", "sent", "known_at"),
    [
        ("generation", NOON, None, "2021-06-02 05:00"),
        ("generation", NOON, "2021-06-03 05:00", "2021-06-03 05:00"),
        ("generation", NOON, "2021-06-03 05:01", "2021-06-02 05:00"),
        ("generation", NOON | {"available_at": "2021-07-01T00:00Z"}, "2021-06-03", "2021-07-01"),
        ("market", NOON | {"series": "spot", "price": 1}, None, "2021-06-01 02:00"),
        ("market", NOON | {"series": "jepx", "price": 1}, None, "2021-06-01 02:30"),
        (
            "consumption",
            {"series": "region", "start": "2021-02-01", "energy_mwh": 1},
            None,
            "2021-03-21",
        ),
    ],
)
def test_when_a_fact_was_known(topic, message, sent, known_at):
    assert decode(topic, message, sent).available_at == at(known_at)


@pytest.mark.parametrize(
    ("change", "reason"),
    [
        ({"power_mw": float("nan")}, "power_mw should be a finite number"),
        ({"power_mw": True}, "power_mw should be a valid number"),
        ({"power_mw": None}, "power_mw should be a valid number"),
        ({"start": 1622606400}, "start should be an ISO 8601 time"),
        ({"series": "fram"}, "Did you mean 'farm'?"),
        ({"series": "spot"}, "spot is read from the topic market"),
    ],
)
def test_a_dead_letter_names_the_cause_and_keeps_the_message(change, reason):
    letter = decode("generation", NOON | change)
    assert reason in letter.reason
    assert json.loads(letter.raw).keys() == NOON.keys()


def test_a_driver_without_an_offset_is_not_guessed_at():
    run = {"source": "farm", "issued_at": "2021-06-01T00:00Z", "values": {"x": 1}}
    assert "needs an offset" in decode("weather", run | {"time": "2021-06-02T00:00"}).reason
