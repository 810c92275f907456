"""An auction whose clearing prices a test chooses."""

import pandas as pd

from tests.sites import DAY, replayed

AUCTION = {"kind": "auction", "timezone": "UTC", "models": ["naive"]}


def last_rounds(folder, prices, rounds, **settings):
    """The messages about the last `rounds` of these monthly prices, each announced a week ahead."""
    starts, feed = pd.date_range("2018-01-01", periods=len(prices), freq="MS", tz="UTC"), []
    for start, price in zip(starts, prices, strict=True):
        about = {"series": "power", "start": start.isoformat(), "offered": 100}
        feed += [about | {"available_at": (start - 7 * DAY).isoformat()}, about | {"price": price}]
    span = (str(time.date()) for time in (starts[-rounds] - 10 * DAY, starts[-1] + DAY))
    topics = replayed(folder, {"power": AUCTION | settings}, {"market": feed}, *span)
    assert len(topics["forecasts"]) == len(topics["scores"]) == rounds
    return topics
