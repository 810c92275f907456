"""Which times a message can have, and when it counts as known."""

from datetime import datetime
from typing import Any
from zoneinfo import ZoneInfo

import numpy as np

from winnow.feeds.batch import Batch
from winnow.feeds.letters import Origin, Origins
from winnow.schemas.durations import DAY, HOUR, MINUTE
from winnow.schemas.outputs import moment
from winnow.timeline.arrays import Ints, Mask

YEAR_1900, YEAR_1971, YEAR_2070 = -2_208_988_800, 31_536_000, 3_155_760_000
_SKEW = 10 * MINUTE
"""How far a producer's clock may be ahead of a worker's."""
ANY_TIME_ZONE = 15 * HOUR
UNSTATED = -1 << 62
"""In place of `available_at`, for a message that has none of its own."""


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


def check_times(batch: Batch, name: str, times: Ints, by_the_month: Mask | bool) -> None:
    """The same for each row's time."""
    monthly = np.broadcast_to(by_the_month, len(batch))
    batch.visit(
        (times < YEAR_1971) | (times >= YEAR_2070),
        lambda row: check_time(name, times[row], monthly[row]),
    )


def stated_time(available_at: datetime | None, zone: ZoneInfo | None) -> int:
    """A message's own `available_at`, or UNSTATED."""
    if available_at is None:
        return UNSTATED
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


def check_exists(batch: Batch, name: str, times: Ints, slack: int = _SKEW) -> None:
    """Refuse what lay in the future when it was sent.

    The worker's clock decides, unless the record is over a day old. Then it is held against its own
    stamp, which may be `slack` too early.
    """
    sent, now = batch.origins.sent_ms // 1000, _now(batch.origins)
    is_old = (sent != 0) & (now - sent > DAY)
    latest = np.where(is_old, np.minimum(sent + slack, now + _SKEW), now + _SKEW)
    batch.refuse(
        (now != 0) & (times > latest),
        f"{name} is later than the message was sent. Check its time zone and clock",
    )


def known_at(
    published: Ints | int, origin: Origins | Origin, earliest: Ints | int, stated: Ints | int
) -> Ints:
    """When a first version was known: never before it can exist, nor later than it was read.

    That is when Kafka got it, unless that is so long after its publication that it is backfill.
    """
    # Of the times at which an undated one may have come, the usual one.
    usual = np.maximum(published, origin.not_before)
    sent = np.where(_is_undated(origin), usual, origin.sent_ms // 1000)
    is_timely = (sent != 0) & (earliest <= sent) & (sent <= published + DAY)
    claimed = np.where(stated != UNSTATED, stated, np.where(is_timely, sent, published))
    read = np.where(origin.received, origin.received, claimed)
    return np.maximum(earliest, np.minimum(claimed, read))


def is_backfill(available_at: Ints | int, origin: Origins | Origin) -> Mask:
    """Whether a fact that claims to have been known then comes from Kafka over a day later."""
    return (origin.sent_ms != 0) & (available_at < _now(origin) - DAY)


def likely_sent_ms(available_at: Ints, origins: Origins) -> Ints:
    """When a first version was most likely sent, if neither stamp nor reading tells; else 0."""
    earliest_ms = 1000 * np.maximum(np.maximum(available_at, origins.not_before), 1)
    return np.where(_is_undated(origins), np.minimum(earliest_ms, origins.sent_ms), 0)


def _now(origin: Origins | Origin) -> Any:
    """When it was read or, failing that, sent. 0 where neither is known."""
    return np.where(origin.received, origin.received, origin.sent_ms // 1000)


def _is_undated(origin: Origins | Origin) -> Mask:
    """Whether it has no believable stamp, and waited for some time that is not known."""
    return np.logical_not(origin.stamped) & (origin.received - origin.not_before > MINUTE)
