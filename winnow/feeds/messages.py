"""From facts back to the messages that say them."""

from functools import lru_cache
from typing import Any

from pydantic_core import from_json, to_json

from winnow.feeds.json_columns import json_objects
from winnow.feeds.results import FactColumns
from winnow.schemas.durations import DAY, EVER
from winnow.schemas.inputs import DRIVER_TOPICS
from winnow.schemas.outputs import stamp
from winnow.timeline.facts import WITHDRAWN_UNTIL, Fact, RefusedReading


def as_message(fact: Fact) -> dict[str, Any]:
    """The message that says this fact, with when it was known."""
    (topic, name), time, available_at, values, issued_at, part = fact[:6]
    message: dict[str, Any]
    if WITHDRAWN_UNTIL in values:
        message = {"source" if topic in DRIVER_TOPICS else "series": name, "withdraw": True}
        if time != -EVER:
            message |= {"start": _stamp(time), "end": _stamp(int(values[WITHDRAWN_UNTIL]))}
        message |= {"issued_at": _stamp(issued_at)} if issued_at else {}
        message |= {"part": part} if part else {}
    elif topic == "availability":
        message = {"series": name, "start": _stamp(time), "end": _stamp(int(values["end"]))}
        message |= {"available_mw": values["available_mw"], "reason": part}
    else:
        message = _members(topic, name, _stamp(time), _stamp(issued_at), values, part)
        for optional in ("part", "curtailed"):
            if not message.get(optional):
                message.pop(optional, None)
    message["available_at"] = _stamp(available_at)
    return message


def as_json(facts: FactColumns | Fact, to_send: bool = False) -> list[bytes]:
    """The same for each of these facts, as JSON.

    One `to_send` lacks `available_at` where only a worker can tell whether it is news or history.
    """
    if isinstance(facts, Fact):
        message = as_message(facts)
        if to_send and facts.latest_until:
            del message["available_at"]
        return [to_json(message)]
    topic, names = facts.stream[0].topic, facts.stream.map(lambda stream: stream.name)
    time, issued_at, available_at = (
        one.astype("datetime64[s]") for one in (facts.time, facts.issued_at, facts.available_at)
    )
    if to_send:
        available_at[facts.latest_until != 0] = "NaT"
    members = _members(topic, names, time, issued_at, facts.values, facts.part)
    return json_objects(members | {"available_at": available_at}, len(facts))


def _members(
    topic: str, name: Any, time: Any, issued_at: Any, values: dict[str, Any], part: Any
) -> dict[str, Any]:
    """A reading or a driver, from single values or from columns. Empty members are still in it."""
    if topic in DRIVER_TOPICS:
        return {"source": name, "issued_at": issued_at, "time": time, "values": values}
    message = {"series": name, "start": time, **values, "part": part}
    if "curtailed" in message:
        message["curtailed"] = abs(message.pop("curtailed")) > 0
    return message


def refused_message(letter: RefusedReading) -> dict[str, Any]:
    """The message that a worker will refuse too, and so mark the same interval as doubtful."""
    return from_json(letter.raw or "{}") | {"available_at": _stamp(letter.mark.available_at)}


@lru_cache(maxsize=1 << 8)
def _stamp(seconds: int) -> str:
    """`stamp`, from its halves. A feed repeats them, and a reading is known as the next starts."""
    return _date(seconds // DAY) + _clock(seconds % DAY)


@lru_cache(maxsize=1 << 14)
def _date(day: int) -> str:
    return stamp(day * DAY)[:10]


@lru_cache(maxsize=DAY)
def _clock(seconds: int) -> str:
    return stamp(seconds)[10:]
