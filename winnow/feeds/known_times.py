"""Which times a message can have, and when it counts as known."""

from datetime import datetime
from zoneinfo import ZoneInfo

from winnow.feeds.letters import Origin
from winnow.feeds.local_clock import LocalClock, wall_seconds
from winnow.schemas.durations import DAY, HOUR
from winnow.schemas.outputs import moment

YEAR_1900, YEAR_1971, YEAR_2070 = -2_208_988_800, 31_536_000, 3_155_760_000


def seconds(moment: datetime, zone: ZoneInfo | None) -> int:
    """The time since 1970. A moment without an offset is in `zone`."""
    if moment.tzinfo is None:
        if zone is None:
            raise ValueError(f"{moment.isoformat()} needs an offset, such as Z or +08:00")
        moment = moment.replace(tzinfo=zone)
    return int(moment.timestamp() // 1)


def check_time(name: str, time: int, by_the_month: bool = False) -> None:
    """A stamp of zero reads as 1970, which only monthly and yearly records reach back to."""
    if not (YEAR_1900 if by_the_month else YEAR_1971) <= time < YEAR_2070:
        raise ValueError(f"{name} is in {moment(time).year}, which cannot be. Is its clock unset?")


def edge_of_notice(time: datetime, zone: ZoneInfo) -> int:
    """The start or end of a restriction. A repeated local time is its first pass."""
    if time.tzinfo is not None:
        return seconds(time, None)
    return LocalClock(in_order=False).instant(wall_seconds(time), zone, None, None, HOUR)


def stated_time(available_at: datetime, zone: ZoneInfo | None) -> int:
    """A message's own `available_at`."""
    time = seconds(available_at, zone)
    check_time("available_at", time, by_the_month=True)
    return time


def known_at(published: int, origin: Origin) -> int:
    """When Kafka got it, unless that is so long after its publication that it is backfill."""
    sent = origin.sent_ms // 1000
    return sent if 0 < sent <= published + DAY else published
