"""Check a message that takes facts back."""

from winnow.feeds.known_times import UNSTATED, check_time, is_backfill, seconds, stated_time
from winnow.feeds.letters import Origin
from winnow.feeds.roster import Roster
from winnow.schemas.durations import EVER
from winnow.schemas.inputs import DRIVER_TOPICS, Withdrawal
from winnow.timeline.facts import WITHDRAWN_UNTIL, Fact, Stream


def withdrawal(roster: Roster, topic: str, message: Withdrawal, origin: Origin) -> Fact:
    """It counts from when it came, and is never backdated. Raises ValueError."""
    is_driver, zone = topic in DRIVER_TOPICS, None
    field, strangers = ("source", ("series", "part")) if is_driver else ("series", ("issued_at",))
    if (name := getattr(message, field)) is None:
        raise ValueError(f"a withdrawal needs its {field}")
    for stranger in strangers:
        if getattr(message, stranger) is not None:
            raise ValueError(f"{stranger} does not apply to a withdrawal of {topic}")
    if is_driver:
        roster.check_source(name)
    else:
        known = roster.known(name)
        zone = known.zone
        if topic not in (known.stream.topic, "availability"):
            raise ValueError(f"{name} is read from the topic {known.stream.topic}")
    first, end, issued_at = (
        None if time is None else seconds(time, zone)
        for time in (message.start, message.end, message.issued_at)
    )
    if first is None and (issued_at is None or end is not None):
        raise ValueError("a withdrawal needs a start" + ", or only an issued_at" * is_driver)
    for label, time in (("start", first), ("end", end), ("issued_at", issued_at)):
        if time is not None:
            check_time(label, time, by_the_month=label != "issued_at")
    first, end = (-EVER, EVER) if first is None else (first, first + 1 if end is None else end)
    if end <= first:
        raise ValueError("end should be after start")
    stated = stated_time(message.available_at, zone)
    came = origin.sent_ms // 1000 or stated
    if came == UNSTATED:
        raise ValueError("a withdrawal in a file needs available_at")
    about = Stream(topic, name), first, came, {WITHDRAWN_UNTIL: float(end)}, issued_at or 0
    backfill = bool(is_backfill(issued_at or first, origin))
    return Fact(*about, message.part or "", origin.sent_ms, origin.position, backfill)
