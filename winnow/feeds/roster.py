"""The series and sources that messages may name."""

from collections.abc import Callable
from dataclasses import dataclass
from zoneinfo import ZoneInfo

from winnow.feeds.formats.headers import folded
from winnow.feeds.publication import publication
from winnow.kinds.kind import Kind
from winnow.kinds.registry import kind_of
from winnow.schemas.series import Series
from winnow.schemas.settings import Settings
from winnow.schemas.table import did_you_mean
from winnow.timeline.arrays import Ints
from winnow.timeline.facts import Stream
from winnow.timeline.grid import Grid


@dataclass(frozen=True)
class KnownSeries:
    """A configured series, with what each of its messages needs looked up once."""

    series: Series
    kind: Kind
    stream: Stream
    grid: Grid
    zone: ZoneInfo
    publication: Callable[[Ints], Ints]
    months: int
    step: int

    @classmethod
    def of(cls, series: Series) -> "KnownSeries":
        kind = kind_of(series)
        stream = Stream(kind.topic, series.name)
        grid, zone = Grid.of(series), ZoneInfo(series.timezone)
        published = publication(grid, series.published or kind.schedule.publication(series))
        return cls(series, kind, stream, grid, zone, published, grid.months, grid.step)


class Roster:
    """Looked up once from the settings."""

    def __init__(self, settings: Settings) -> None:
        self.by_name = {name: KnownSeries.of(series) for name, series in settings.series.items()}
        self.sources = {
            source: known.zone
            for known in reversed(self.by_name.values())
            for source in known.series.sources
        }
        finer = {
            s for known in self.by_name.values() if known.months < 12 for s in known.series.sources
        }
        self._yearly = self.sources.keys() - finer

    def series(self, name: str) -> Series:
        """A series' settings. Raises ValueError if there are none."""
        return self.known(name).series

    def check_source(self, source: str) -> None:
        """Raises ValueError for one that drives no series."""
        if source not in self.sources:
            hint = did_you_mean(source, self.sources)
            raise ValueError(f"no series has {source!r} among its drivers.{hint}")

    def spelling(self, name: str) -> str:
        """A series' or source's name as the settings have it, where only case or spaces differ."""
        names = {*self.by_name, *self.sources}
        alike = [known for known in names if folded(known) == folded(name)]
        return alike[0] if len(alike) == 1 else name

    def is_yearly(self, source: str) -> bool:
        """Whether a source drives only yearly series."""
        return source in self._yearly

    def zone_of_source(self, source: str) -> ZoneInfo | None:
        """The time zone of the first series that a source drives."""
        return self.sources.get(source)

    def known(self, name: str) -> KnownSeries:
        """The same, with what its messages need."""
        known = self.by_name.get(name)
        if known is None:
            hint = did_you_mean(name[:200], self.by_name)
            raise ValueError(f"the settings have no series {name[:200]!r}.{hint}")
        return known
