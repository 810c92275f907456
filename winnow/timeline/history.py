"""All that a step may know about one series."""

from dataclasses import dataclass
from functools import cached_property

from winnow.schemas.series import Series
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
    facts: Facts
    notices: Facts
    """From the availability topic."""
    faults: dict[str, Track]
    """What was flagged, by alert code."""
    sisters: list[Track]
    """The readings of markets that move with this one."""
    weather: dict[str, Track]
    indicators: dict[str, Track]

    @cached_property
    def grid(self) -> Grid:
        """The series' intervals."""
        return Grid.of(self.series)

    @cached_property
    def calendar(self) -> Calendar:
        """The series' days off."""
        return Calendar.of(self.series)

    def field(self, name: str) -> Track:
        """Another field of the series' own messages: its mean over each interval and the parts."""
        if name not in self.facts.values:
            return Track.empty()
        return on_grid(self.facts, name, self.grid, self.series.parts, mean=True)
