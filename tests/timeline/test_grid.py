from datetime import UTC, datetime
from zoneinfo import ZoneInfo

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.sites import at
from winnow.feeds.publication import publication
from winnow.schemas.durations import AfterPeriod
from winnow.timeline.grid import Grid

ZONES = st.sampled_from(["Europe/Berlin", "America/Santiago", "Asia/Kathmandu", "Pacific/Auckland"])
TIMES = st.integers(at("1995-01-01"), at("2060-01-01"))


@given(ZONES, TIMES)
def test_the_local_clock_agrees_with_zoneinfo(zone, time):
    local = datetime.fromtimestamp(time, ZoneInfo(zone))
    grid = Grid(zone, "1h")
    assert grid.wall(time) == local.replace(tzinfo=UTC).timestamp()
    assert grid.instant(grid.wall(time), second=bool(local.fold)) == time


@given(ZONES, st.sampled_from(["15min", "1h", "1mo", "1y"]), TIMES)
def test_one_message_and_an_array_find_the_same_interval_end(zone, resolution, time):
    grid = Grid(zone, resolution)
    assert publication(grid, AfterPeriod(0))(time) == grid.shift(grid.floor(time), 1) > time


@pytest.mark.parametrize(("day", "quarters"), [("2021-03-28", 92), ("2021-10-31", 100)])
def test_a_day_with_a_clock_change_is_shorter_or_longer(day, quarters):
    grid = Grid("Europe/Berlin", "15min")
    assert len(grid.between(*grid.at(at(day) // 86400 + np.arange(2)))) == quarters


def test_the_same_time_yesterday_follows_the_local_clock():
    assert Grid("Europe/Berlin", "1h").days_earlier(at("2021-03-28 10:00"), 1) == at(
        "2021-03-27 11:00"
    )
