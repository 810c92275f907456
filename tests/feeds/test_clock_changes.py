"""Berlin's clocks skipped 02:00 to 03:00 on 2021-03-28, and showed it twice on 2021-10-31."""

import json

import pytest

from tests import sites
from tests.records import taken
from tests.sites import at
from winnow.feeds.intake import Intake
from winnow.feeds.letters import Origin
from winnow.schemas.settings import Settings

NIGHT = ["2021-10-30T23:00", "2021-10-31T00:00", "2021-10-31T01:00", "2021-10-31T02:00"]


def prices(hours):
    return "start,price\n" + "".join(f"2021-10-31 0{hour}:00,7\n" for hour in hours)


@pytest.mark.parametrize(
    ("hours", "stamp", "order"),
    [("1223", "start", 1), ("3221", "start", -1), ("2234", "end", 1), ("2334", "end", 1)],
)
def test_a_repeated_hour_is_read_in_order(points, hours, stamp, order):
    found = points(prices(hours), "market", series="epex", stamp=stamp)
    assert [start for start, _ in found] == NIGHT[::order]


def test_a_quarter_sent_twice_is_not_the_second_pass(points):
    text = "start,power_mw\n" + "".join(f"2021-10-31 02:{m},1\n" for m in (30, 30, 45, 15, 30))
    found = [start[11:] for start, _ in points(text, "load", series="city")]
    assert found == ["00:30", "00:30", "00:45", "01:15", "01:30"]


def test_each_part_has_its_own_order_in_json_lines(points):
    reading = {"series": "park", "start": "2021-10-31T02:00", "power_mw": 1}
    text = "".join(json.dumps(reading | {"part": part}) + "\n" for part in "abab")
    found = [start[11:] for start, _ in points(text, "generation", "a.jsonl")]
    assert found == ["00:00", "00:00", "01:00", "01:00"]


@pytest.mark.parametrize(
    ("day", "slots", "last"),
    [
        ("2021-10-31", range(1, 26), "22:00"),
        ("2021-03-28", range(1, 24), "21:00"),
        ("2021-03-28", [1, 2, *range(4, 25)], "21:00"),
    ],
)
def test_slots_fill_a_long_or_a_short_day(points, day, slots, last):
    text = "day,hour,price\n" + "".join(f"{day},{slot},1\n" for slot in slots)
    found = points(text, "market", series="epex", columns={"start": ["day", "hour"]})
    assert len(set(found)) == len(slots)
    assert found[-1][0] == f"{day}T{last}"


def test_a_skipped_time_is_a_dead_letter(read):
    _, (letter,) = read(prices("123").replace("10-31", "03-28"), "market", series="epex")
    assert "02:00 does not exist in Europe/Berlin" in letter.reason


def decode(message, sent):
    intake = Intake(Settings(series={"farm": sites.FARM | {"timezone": "Europe/Berlin"}}))
    origin = Origin("here", 0, 1000 * at(sent))
    return taken(intake, "generation", message, origin)


def test_on_kafka_the_order_of_an_array_or_the_time_of_sending_tells():
    twice = {"series": "farm", "start": "2021-10-31T02:00", "power_mw": 1}
    first, second = at(NIGHT[1]), at(NIGHT[2])
    assert [fact.time for fact in decode([twice, twice], "2021-10-31 02:01")] == [first, second]
    assert decode(twice, "2021-10-31 01:01")[0].time == first
    assert decode(twice, "2021-10-31 02:01")[0].time == second
    assert "comes twice" in decode(twice, "2021-11-05")[0].reason


def test_a_restriction_cannot_start_at_a_skipped_time(read):
    plan = {"series": "park", "end": "2021-03-29", "available_mw": 5, "reason": "outage"}
    text = "".join(json.dumps(plan | {"start": f"2021-03-28T0{h}:30"}) + "\n" for h in (1, 2))
    (message,), (letter,) = read(text, "availability", "a.jsonl")
    assert message["start"] == "2021-03-28T00:30:00Z"
    assert "does not exist" in letter.reason
