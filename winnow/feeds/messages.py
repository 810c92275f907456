"""From facts back to the messages that say them."""

from functools import lru_cache
from typing import Any

from pydantic_core import from_json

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
    elif topic in DRIVER_TOPICS:
        message = {"source": name, "issued_at": _stamp(issued_at), "time": _stamp(time)}
        message["values"] = values
    elif topic == "availability":
        message = {"series": name, "start": _stamp(time), "end": _stamp(int(values["end"]))}
        message |= {"available_mw": values["available_mw"], "reason": part}
    else:
        message = {"series": name, "start": _stamp(time), **values}
        if part:
            message["part"] = part
        if message.pop("curtailed", False):
            message["curtailed"] = True
    message["available_at"] = _stamp(available_at)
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
