"""What is usual for the intervals of a forecast, so that the forecast can be set against it."""

from dataclasses import dataclass

import numpy as np

from winnow.forecaster.guard.reference import is_within_a_day
from winnow.timeline.arrays import Floats, Ints, mean_known
from winnow.timeline.history import History
from winnow.views.wording import adds_up

USUAL_DAYS = 28


@dataclass(frozen=True)
class Usual:
    """The earlier intervals that each of a forecast's n is compared with."""

    words: str
    """What those are, such as "the same months a year earlier"."""
    times: Ints
    """(n, earlier)."""
    readings: Floats
    """Their readings as the forecast knew them, (n, earlier). NaN where there was none."""

    @classmethod
    def of(cls, history: History, starts: Ints, issued: int) -> "Usual":
        """For the intervals that begin at `starts`."""
        grid, known = history.grid, history.delivered.available_at <= issued
        if history.series.members:  # Its total is dated when it was added up.
            known = history.delivered.time < issued
        delivered = history.delivered.where(known)
        if is_within_a_day(history):
            words = f"the same times of day in the {USUAL_DAYS} days before"
            back = (grid.day(starts) - grid.day(issued))[:, None] + 1 + np.arange(USUAL_DAYS)
            times = grid.days_earlier(starts[:, None], back)
        elif adds_up(history.series):
            words = "the year before" if grid.months == 12 else "the same months a year earlier"
            times = grid.shift(starts, -12 // grid.months)[:, None]
        else:
            words = "the last round"
            times = np.full((len(starts), 1), delivered.time.max(initial=0))
        return cls(words, times, delivered.at(times, history.as_of))

    @property
    def values(self) -> Floats:
        """The usual figure for each interval, or NaN, (n,)."""
        return mean_known(self.readings)

    def mean_of(self, figures: Floats) -> Floats:
        """The same for other figures of the earlier intervals, over those that had a reading."""
        return mean_known(np.where(np.isfinite(self.readings), figures, np.nan))
