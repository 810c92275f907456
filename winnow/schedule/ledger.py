"""What the schedule reads. The store has it, and so has a forecaster that lives in memory."""

from collections.abc import Iterable, Mapping
from typing import Protocol

from winnow.forecaster.outcome import OpenForecast
from winnow.schedule.cursor import Cursor
from winnow.timeline.source import FactSource


class CursorBook(Protocol):
    """Each task's cursor."""

    def begin(self, tasks: Iterable[str], start: int) -> None:
        """Give each task that is new a cursor just before `start`."""

    def changed(self, known: Mapping[str, Cursor]) -> dict[str, Cursor]:
        """The cursors that have moved on from these, or are not among them."""


class Ledger(Protocol):
    """What has arrived, and what has been done."""

    @property
    def facts(self) -> FactSource:
        """All the facts."""

    @property
    def cursors(self) -> CursorBook:
        """How far each task has come."""

    def changes(self) -> tuple[int, int]:
        """Two counts, that change with every step and with every batch of facts."""

    def unsettled(self, series: str) -> list[OpenForecast]:
        """A series' forecasts that have no score yet, oldest first."""
