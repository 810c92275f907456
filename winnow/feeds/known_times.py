"""Which times a message can have, and when it counts as known."""

from datetime import datetime
from zoneinfo import ZoneInfo

from winnow.feeds.letters import Origin
from winnow.feeds.local_clock import LocalClock, wall_seconds
from winnow.schemas.durations import DAY, EVER, HOUR, MINUTE
from winnow.schemas.outputs import moment

YEAR_1900, YEAR_1971, YEAR_2070 = -2_208_988_800, 31_536_000, 3_155_760_000
_SKEW = 10 * MINUTE
"""How far a producer's clock may be ahead of a worker's."""
ANY_TIME_ZONE = 15 * HOUR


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


def stated_time(available_at: datetime | None, zone: ZoneInfo | None) -> int | None:
    """A message's own `available_at`, if it has one."""
    if available_at is None:
        return None
    time = seconds(available_at, zone)
    check_time("available_at", time, by_the_month=True)
    return time


def origin_of(where: str, offset: int, stamp_ms: int, now: float, not_before: float = 0) -> Origin:
    """A Kafka record that is read `now`, and had not come by `not_before`.

    Its stamp is only a claim. It may be in any unit, from a wrong clock, or its event's time.
    """
    origin = Origin(where, offset, min(stamp_ms, int(now * 1000)), int(now), int(not_before))
    if max(YEAR_1971, not_before - MINUTE) <= stamp_ms // 1000 <= now + _SKEW:
        return origin
    return origin._replace(sent_ms=int(now * 1000), stamped=False)


def unstamped(origin: Origin) -> Origin:
    """The same record, whose stamp has turned out to be the time of an event in it."""
    return origin._replace(sent_ms=origin.received * 1000, stamped=False)


def check_exists(name: str, time: int, origin: Origin, slack: int = _SKEW) -> None:
    """Raises ValueError for what lay in the future when it was sent.

    The worker's clock decides, unless the record is over a day old. Then it is held against its own
    stamp, which may be `slack` too early.
    """
    sent = origin.sent_ms // 1000
    now = origin.received or sent
    is_old = sent and now - sent > DAY
    if now and time > (min(sent + slack, now + _SKEW) if is_old else now + _SKEW):
        raise ValueError(
            f"{name} is later than the message was sent. Check its time zone and clock"
        )


def known_at(
    published: int, origin: Origin, earliest: int = -EVER, stated: int | None = None
) -> int:
    """When a first version was known: never before it can exist, nor later than it was read.

    That is when Kafka got it, unless that is so long after its publication that it is backfill.
    """
    sent = origin.sent_ms // 1000
    if stated is not None:
        claimed = stated
    else:
        if _is_undated(origin):  # Of the times at which it may have come, the usual one.
            sent = max(published, origin.not_before)
        claimed = sent if sent and earliest <= sent <= published + DAY else published
    return max(earliest, min(claimed, origin.received or claimed))


def is_backfill(available_at: int, origin: Origin) -> bool:
    """Whether a fact that claims to have been known then comes from Kafka over a day later."""
    return bool(origin.sent_ms) and available_at < (origin.received or origin.sent_ms // 1000) - DAY


def likely_sent_ms(available_at: int, origin: Origin) -> int:
    """When a first version was most likely sent, if neither stamp nor reading tells; else 0."""
    if not _is_undated(origin):
        return 0
    return min(1000 * max(available_at, origin.not_before, 1), origin.sent_ms)


def _is_undated(origin: Origin) -> bool:
    """Whether it has no believable stamp, and waited for some time that is not known."""
    return not origin.stamped and origin.received - origin.not_before > MINUTE
