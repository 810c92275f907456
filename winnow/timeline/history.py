"""All that a forecast or a training may know about one series."""

from dataclasses import dataclass, field, replace
from functools import cached_property

from numpy.typing import ArrayLike

from winnow.schemas.series import Series
from winnow.timeline.arrays import Floats, Ints
from winnow.timeline.calendars import Calendar
from winnow.timeline.facts import Facts
from winnow.timeline.grid import Grid
from winnow.timeline.resample import on_grid
from winnow.timeline.track import Track


@dataclass(frozen=True)
class History:
    """A series' readings and drivers, as they stood at `as_of`.

    The first source's drivers keep their names. Any other's are named `source:name`.
    """

    series: Series
    as_of: int
    readings: Track
    """On the series' grid, without those that are flagged or were held back."""
    delivered: Track
    """What scores count: the readings, and also unannounced outages and partly reported sums."""
    reporting: Track
    """The share of the turbines that reported, for the intervals in which some did not."""
    facts: Facts
    notices: Facts
    """From the availability topic."""
    faults: dict[str, Track]
    """What was flagged, by alert code."""
    sisters: list[Track]
    """The readings of markets that move with this one."""
    weather: dict[str, Track]
    indicators: dict[str, Track]
    impossible: dict[str, Track]
    """The values that were taken out of each driver because they cannot be."""
    site: dict[str, float] = field(default_factory=dict)
    """What the last training learnt of the site itself, such as which way its panels face."""
    metered: Track = field(default_factory=Track.empty)
    """`delivered` with the curtailed intervals too, for trades to settle on. Empty without any."""
    members: list[Floats] = field(default_factory=list)
    """For a portfolio, what each member delivered in each interval of `delivered`, or NaN."""

    @classmethod
    def empty(cls, series: Series, as_of: int) -> "History":
        """That of a series of which nothing is known."""
        tracks, facts = (Track.empty(),) * 3, (Facts.empty(),) * 2
        return cls(series, as_of, *tracks, *facts, {}, [], {}, {}, {})

    @cached_property
    def grid(self) -> Grid:
        """The series' intervals."""
        return Grid.of(self.series)

    @cached_property
    def calendar(self) -> Calendar:
        """The series' days off."""
        return Calendar.of(self.series)

    @cached_property
    def drivers(self) -> dict[str, Track]:
        """The weather and the indicators together."""
        return self.indicators | self.weather

    def driver_at(self, name: str, times: Ints, as_of: ArrayLike) -> Floats:
        """Weather is interpolated, and an indicator holds for its period."""
        if name in self.weather:
            return self.weather[name].around(times, as_of)
        return self.indicators.get(name, Track.empty()).holding(times, as_of)

    def driver_in(self, name: str, starts: Ints, as_of: ArrayLike) -> Floats:
        """For each interval: weather in its middle, and an indicator as it begins."""
        return self.driver_at(name, starts + self.grid.step // 2 * (name in self.weather), as_of)

    def with_drivers(self, changed: dict[str, Track]) -> "History":
        """With these in place of the drivers of the same names. An empty one is taken out."""
        weather, indicators = (
            {name: new for name, old in tracks.items() if len((new := changed.get(name, old)).time)}
            for tracks in (self.weather, self.indicators)
        )
        return replace(self, weather=weather, indicators=indicators) if changed else self

    def known_at(self, as_of: int) -> "History":
        """The same without whatever became known after `as_of`."""

        def cut(track: Track) -> Track:
            return track.where(track.available_at <= as_of)

        def each(tracks: dict[str, Track]) -> dict[str, Track]:
            return {name: cut(track) for name, track in tracks.items()}

        return History(
            self.series,
            as_of,
            *(cut(self.readings), cut(self.delivered), cut(self.reporting)),
            *(self.facts.known_at(as_of), self.notices.known_at(as_of)),
            each(self.faults),
            [cut(sister) for sister in self.sisters],
            *(each(self.weather), each(self.indicators), each(self.impossible)),
            self.site,
        )

    def field(self, name: str) -> Track:
        """Another field of the series' own messages: its mean over each interval and the parts."""
        if name not in self.facts.values:
            return Track.empty()
        return on_grid(self.facts, name, self.grid, self.series.parts, mean=True)
