"""Map rows to announcements of maintenance, outage or curtailment."""

from operator import attrgetter
from typing import Any

from winnow.feeds.batch import Batch
from winnow.feeds.intake import Intake
from winnow.feeds.known_times import UNSTATED
from winnow.feeds.labels import Labels
from winnow.feeds.local_clock import LocalClock
from winnow.feeds.mapping.figures import Figures
from winnow.feeds.mapping.layouts import Layout
from winnow.feeds.mapping.mapper import Mapper, Rows, Zones, mapping_rows
from winnow.feeds.own_messages import take_messages
from winnow.feeds.results import Results
from winnow.schemas.mapping import Mapping
from winnow.schemas.outputs import stamp


class AvailabilityMapper(Mapper):
    """A row is a span of time, with how much of the farm can run in it."""

    def __init__(self, mapping: Mapping, layout: Layout, intake: Intake) -> None:
        super().__init__(mapping, layout, intake)
        self._series, self._reason = self._names("series"), self._names("reason")
        self._edges = {field: self._times(field) for field in ("start", "end")}
        (self._available,) = self._getters("available_mw")
        self._figures = Figures(mapping, layout, [self._available])

    def _take(self, batch: Batch, rows: Rows, clock: LocalClock) -> Results:
        with mapping_rows(batch):
            self._choose(batch, rows)
            series = self._series(batch, rows)
            zones: Zones = Labels.same(self._zone, len(batch))
            if self._zone is None:
                zones = self._intake.known(batch, series).map(attrgetter("zone"))
            reason = self._reason(batch, rows)
            edges = {
                field: self._instants(batch, rows, field, times, zones, clock, series)
                for field, times in self._edges.items()
            }
            figures = self._figures.read(batch, "available_mw", list(map(self._available, rows)))
            stated = self._stated(batch, rows, zones, clock, lambda: series)
        messages: list[dict[str, Any]] = [{} for _ in rows]
        for row in batch.rows():
            message, figure = messages[row], figures.item(row)
            message |= {"series": series[row], "reason": reason[row].lower()}
            message |= {field: stamp(times[row]) for field, times in edges.items()}
            message["available_mw"] = figure if figure == figure else None
            if stated[row] != UNSTATED:
                message["available_at"] = stamp(stated[row])
        return take_messages(self._intake, batch, messages, clock, self._mapping.delay)
