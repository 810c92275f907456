"""Check a notice of maintenance, outage or curtailment."""

from datetime import datetime
from zoneinfo import ZoneInfo

from winnow.feeds.known_times import (
    UNSTATED,
    check_time,
    is_backfill,
    known_at,
    seconds,
    stated_time,
)
from winnow.feeds.letters import Origin
from winnow.feeds.local_clock import LocalClock, wall_seconds
from winnow.feeds.roster import Roster
from winnow.schemas.durations import EVER, HOUR
from winnow.schemas.inputs import LONGEST_RESTRICTION, Availability
from winnow.timeline.facts import Fact, Stream


def notice(roster: Roster, message: Availability, origin: Origin, delay: int) -> Fact:
    """Unless it says when, it counts as published `delay` after its start. Raises ValueError."""
    known = roster.known(message.series)
    if known.series.capacity_mw is None:
        raise ValueError(f"{message.series} has no capacity, so availability does not apply")
    start, end = (_edge(time, known.zone) for time in (message.start, message.end))
    check_time("start", start)
    if not start < end <= start + LONGEST_RESTRICTION:
        raise ValueError("end should be after start, and at most two years after")
    if message.available_mw > known.kind.quality.ceiling(known.series, False):
        reason = known.kind.quality.refusal(known.series, message.available_mw)
        raise ValueError(reason.replace("power_mw", "available_mw"))
    stated = stated_time(message.available_at, known.zone)
    available_at = int(known_at(start + delay, origin, -EVER, stated))
    limit = {"end": end, "available_mw": message.available_mw}
    values = limit | {"curtailment": float(message.reason == "curtailment")}
    about = Stream("availability", message.series), start, available_at, values, 0
    backfill = bool(is_backfill(available_at, origin))
    return Fact(
        *about,
        message.reason,
        origin.sent_ms,
        origin.position,
        backfill,
        renews=stated == UNSTATED and not backfill,
    )


def _edge(time: datetime, zone: ZoneInfo) -> int:
    """The start or end of a restriction. A repeated local time is its first pass."""
    if time.tzinfo is not None:
        return seconds(time, None)
    return LocalClock(in_order=False).instant(wall_seconds(time), zone, None, None, HOUR)
