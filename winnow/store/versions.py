"""How a fact from Kafka stands to what was said of the same time before.

A repeat changes nothing. A correction wins, from when it came. Only a first version is backdated.
"""

from typing import NamedTuple

from winnow.schemas.durations import MINUTE
from winnow.timeline.facts import Fact

TOGETHER_MS = 10 * MINUTE * 1000
"""Old versions that are sent within this of each other are one history, and keep their dates."""
_SKEW_SECONDS = MINUTE


class Placing(NamedTuple):
    """What the store is to do about one fact."""

    new: list[Fact]
    repeated: Fact | None = None
    """The version that it only repeats."""


def place(fact: Fact, versions: list[Fact], is_superseded: bool) -> Placing:
    """`versions` are about the same time, run and part, and may have been sent before or after.

    A fact `is_superseded` where it comes with a version that is dated later.
    """
    # A round may be announced with no figure at all.
    versions = [v for v in versions if v.values.keys() & fact.values or not fact.values]
    earlier = sorted((v for v in versions if _order(v) <= _order(fact)), key=_precedence)
    settled = [v for v in earlier if _is_news(v) or _are_apart(v, fact)]
    # A history that is sent again repeats, with each of its versions, what stood at that date.
    later_too = set() if is_superseded else set(map(id, settled))
    standing = [
        v
        for v in earlier
        if _is_news(v) or v.available_at <= fact.available_at or id(v) in later_too
    ] or settled
    said = {name: value for version in standing for name, value in version.values.items()}
    if standing and fact.values.items() <= said.items() and not fact.renews:
        return Placing([], standing[-1])
    if any(_differ(fact, version) for version in settled):
        fact = fact._replace(available_at=max(fact.sent_ms // 1000, earlier[-1].available_at))
    # Another partition may have brought a later word first, which must not lose to this one.
    last = max(versions, key=_last_said, default=fact)
    if _last_said(last) > _order(fact) and (_is_news(fact) or _are_apart(fact, last)):
        sent_ms = _last_said(last)[0]
        known_at = max(sent_ms // 1000, fact.available_at)
        if _differ(fact, last) and _precedence(last) < _precedence(fact):
            return Placing([fact, last._replace(available_at=known_at, sent_ms=sent_ms)])
    return Placing([fact])


def is_next_figure(fact: Fact, newest: Fact) -> bool:
    """Whether a lone figure that came long after its period is news, and not the start of a run.

    `newest` is its stream's fact about the latest time.
    """
    is_latest = fact.sent_ms // 1000 < fact.latest_until
    return fact.backfill and fact.time >= newest.time and (is_latest or _are_apart(newest, fact))


def _is_news(fact: Fact) -> bool:
    """Whether it counts as known when it was sent, and is not backdated."""
    return fact.sent_ms > 0 and fact.available_at >= fact.sent_ms // 1000 - _SKEW_SECONDS


def _are_apart(earlier: Fact, later: Fact) -> bool:
    return _last_said(later)[0] - earlier.sent_ms > TOGETHER_MS


def _differ(one: Fact, other: Fact) -> bool:
    return any(other.values.get(name, value) != value for name, value in one.values.items())


def _order(fact: Fact) -> tuple[int, int]:
    return fact.sent_ms, fact.position


def _last_said(fact: Fact) -> tuple[int, int]:
    return max(fact.sent_ms, fact.repeated_ms), fact.position


def _precedence(fact: Fact) -> tuple[int, int, int]:
    """Of two versions, a read takes the one for which this is greater."""
    return fact.available_at, fact.sent_ms, fact.position
