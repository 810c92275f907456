"""A plant under its sky: what it would make on a clear day, and in the forecast weather."""

from dataclasses import dataclass, replace

import numpy as np

from winnow.kinds.solar.panels import Panels
from winnow.kinds.solar.place import place_of
from winnow.kinds.solar.sun import Place, Sun
from winnow.schemas.durations import MINUTE
from winnow.timeline.arrays import Floats, Ints, first_known
from winnow.timeline.history import History
from winnow.timeline.track import Track

_TOTAL, _DIRECT, _DIFFUSE = "shortwave_radiation", "direct_radiation", "diffuse_radiation"
_LONGEST_INSTANT = 20 * MINUTE
"""A longer interval is the mean of several instants, since the sun may rise within it."""


@dataclass(frozen=True)
class Plant:
    """Outputs are shares of capacity, for the intervals at `starts`, which may have any shape."""

    history: History
    place: Place
    panels: Panels

    @classmethod
    def of(cls, history: History) -> "Plant":
        """With what is set, and what has been learnt."""
        place = place_of(history)
        return cls(history, place, Panels.of(history, place))

    def sun(self, starts: Ints) -> Sun:
        """In the middle of each interval."""
        return Sun(self.place, starts + self.history.grid.step // 2)

    def sun_through(self, starts: Ints) -> Sun:
        """At evenly spread instants of each interval, (instants, *starts.shape)."""
        step = self.history.grid.step
        count = -(-step // _LONGEST_INSTANT)
        return Sun(
            self.place, np.add.outer((2 * np.arange(count) + 1) * step // count // 2, starts)
        )

    def clear(self, starts: Ints) -> Floats:
        """The plant's own clear-sky curve."""
        sun = self.sun_through(starts)
        return self.panels.output(sun, sun.clear_sky).mean(axis=0)

    def expected(self, starts: Ints, as_of: Ints | int, source: str | None = None) -> Floats:
        """In the weather that was forecast by `as_of`; NaN where that has no radiation.

        `source` is one of `radiation_sources`. Without it, each row takes the first that has any.
        """
        sun = self.sun(starts)
        if source is not None:
            return self._in_weather(sun, as_of, source)
        made = np.full(starts.shape, np.nan)
        for prefix in radiation_sources(self.history):
            if np.isnan(made).any():
                made = first_known(made, self._in_weather(sun, as_of, prefix))
        return made

    def _in_weather(self, sun: Sun, as_of: Ints | int, source: str) -> Floats:
        total, direct, diffuse, air_c = (
            self.history.weather.get(source + name, Track.empty()).around(sun.times, as_of)
            for name in (_TOTAL, _DIRECT, _DIFFUSE, "temperature_2m")
        )
        total = first_known(total, direct + diffuse).clip(0)
        light = sun.light(total, first_known(direct, total - diffuse))
        panels = replace(self.panels, gain=self.panels.gain * self.panels.of_forecast)
        return panels.output(sun, light, air_c)


def radiation_sources(history: History) -> list[str]:
    """The prefix of each source that forecasts all the light. The main one's is empty."""
    prefixes = dict.fromkeys("".join(name.rpartition(":")[:2]) for name in history.weather)
    names = history.weather.keys()
    return [
        p
        for p in sorted(prefixes, key=bool)
        if p + _TOTAL in names or {p + _DIRECT, p + _DIFFUSE} <= names
    ]
