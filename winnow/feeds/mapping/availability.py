"""Map rows to announcements of maintenance, outage or curtailment."""

from typing import Any
from zoneinfo import ZoneInfo

from winnow.feeds.intake import Intake
from winnow.feeds.letters import Origin
from winnow.feeds.local_clock import LocalClock
from winnow.feeds.mapping.figures import Figures
from winnow.feeds.mapping.layouts import Layout
from winnow.feeds.mapping.mapper import Mapper
from winnow.schemas.durations import HOUR
from winnow.schemas.mapping import Mapping
from winnow.schemas.outputs import DeadLetter, stamp
from winnow.timeline.facts import Fact


class AvailabilityMapper(Mapper):
    """A row is a span of time, with how much of the farm can run in it."""

    def __init__(self, mapping: Mapping, layout: Layout, intake: Intake) -> None:
        super().__init__(mapping, layout, intake)
        self._series, self._reason = self._name("series"), self._name("reason")
        self._edges = {field: self._times(field) for field in ("start", "end")}
        (self._available,) = self._getters("available_mw")
        self._figures = Figures(mapping, layout, [self._available])

    def _take(self, row: Any, origin: Origin, clock: LocalClock) -> list[Fact | DeadLetter]:
        name = self._series(row)
        zone = self._zone or ZoneInfo(self._intake.roster.series(name).timezone)
        message: dict[str, Any] = {"series": name, "reason": self._reason(row).lower()}
        for field, times in self._edges.items():
            message[field] = stamp(self._instant(field, times, row, zone, clock, name))
        message["available_mw"] = self._figures.read("available_mw", self._available(row), HOUR)
        if stated := self._stated(row, zone, clock, name):
            message["available_at"] = stated
        return [self._intake.take("availability", message, origin, delay=self._mapping.delay)]
