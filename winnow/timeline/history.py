"""All that a step may know about one series."""

from dataclasses import dataclass, field
from functools import cached_property

from winnow.schemas.series import Series
from winnow.timeline.grid import Grid
from winnow.timeline.track import Track


@dataclass(frozen=True)
class History:
    """A series' readings and drivers, as they stood at `as_of`.

    The first source's drivers keep their names. Any other's are named `source:name`.
    """

    series: Series
    as_of: int
    readings: Track
    weather: dict[str, Track] = field(default_factory=dict)
    indicators: dict[str, Track] = field(default_factory=dict)

    @cached_property
    def grid(self) -> Grid:
        """The series' intervals."""
        return Grid.of(self.series)
