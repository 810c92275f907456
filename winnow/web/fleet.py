"""The overview's rows, kept up to date by a thread, so that no request has to read every series."""

import logging
import time
from collections import deque
from collections.abc import Iterator
from contextlib import contextmanager
from threading import Event, Thread

from winnow.kinds.registry import kind_of
from winnow.schedule.cursor import Firing
from winnow.schedule.tasks import tasks_of
from winnow.schemas.outputs import DeadLetter
from winnow.schemas.settings import Settings
from winnow.steps.alerts import firing_alerts
from winnow.store.clock import current_time
from winnow.store.database import DATABASE_AWAY
from winnow.store.store import Store
from winnow.views.concerns import Concern
from winnow.views.overview import Overview, Row
from winnow.views.summary import Summary

log = logging.getLogger(__name__)

_WORK_SECONDS, _PAUSE_SECONDS = 1.0, 1.0
"""It reads for no longer than the first at a time, and then leaves the store alone."""
_UNREADABLE = "Its figures could not be read. The log of `winnow serve` says why."
_OPEN_FOR_SECONDS = 30
"""A message may be committed this long after one with a higher number."""


class Fleet:
    """A row is read again when its series has a new forecast, score or alert, or misses a gate."""

    def __init__(self, store: Store, settings: Settings) -> None:
        self.store, self.settings = store, settings
        self.overview = Overview.of([])
        """Of the series that have been read so far."""
        self.firing = Firing()
        self.refused = 0
        self.updated_at = time.time()
        self._tasks = {task.key for task in tasks_of(settings)}
        self._products = {kind_of(s).schedule.main_product.name for s in settings.series.values()}
        self._rows: dict[str, Row] = {}
        self._outdated = dict.fromkeys(settings.series)
        """A set, in the order in which they are to be read."""
        self._marks = deque([(time.monotonic(), store.messages.last_sequence())])
        """The last message's number at each recent refresh. News is sought from the oldest."""
        self._seen: set[int] = set()
        """The numbers after that one which have been dealt with."""

    @property
    def behind(self) -> int:
        """How many rows are missing or out of date."""
        return len(self._outdated)

    def summary(self, name: str, now: int) -> Summary:
        """A series as the store has it now."""
        return Summary(self.store, self.settings.series[name], now, self.firing.get(name, {}))

    def refresh(self) -> None:
        """Find what has changed, and read as much of it as there is time for."""
        began, now = time.monotonic(), current_time(self.store.engine)
        self._outdated |= dict.fromkeys(n for n in self._changed(now) if n in self.settings.series)
        for name in (names := list(self._outdated)):
            self._rows[name] = self._row(name, now)
            del self._outdated[name]
            if time.monotonic() > began + _WORK_SECONDS:
                break
        if names:
            rows = [self._rows[name] for name in self.settings.series if name in self._rows]
            self.overview = Overview.of(rows)
        self.refused, self.updated_at = self.store.messages.count(DeadLetter), time.time()

    @contextmanager
    def kept_fresh(self) -> Iterator[None]:
        """Refresh once, and then by a thread until the block ends."""
        self.refresh()
        thread = Thread(target=self._keep_fresh, args=[stop := Event()], daemon=True)
        thread.start()
        try:
            yield
        finally:
            stop.set()
            thread.join(2 * _WORK_SECONDS)

    def _keep_fresh(self, stop: Event) -> None:
        while not stop.wait(_PAUSE_SECONDS):
            try:
                self.refresh()
            except DATABASE_AWAY:
                pass  # Each request says so.
            except Exception:  # The pages show how old the overview has become.
                log.exception("The overview could not be updated.")

    def _row(self, name: str, now: int) -> Row:
        try:
            return Row.of(self.summary(name, now))
        except DATABASE_AWAY:
            raise
        except Exception:  # One series' damaged message must not hold up the others.
            log.exception("The figures of %r could not be read.", name)
            return Row(self.settings.series[name], [Concern(True, _UNREADABLE)])

    def _changed(self, now: int) -> list[str | None]:
        moment, marks = time.monotonic(), self._marks
        stored = self.store.messages.stored_after(marks[0][1], self._products)
        firing = firing_alerts(self.store, self._tasks)
        marks.append((moment, self.store.messages.last_sequence()))
        while marks[1][0] < moment - _OPEN_FOR_SECONDS:
            marks.popleft()
        names = [name for number, name in stored.items() if number not in self._seen]
        names += [n for n in firing.keys() | self.firing if firing.get(n) != self.firing.get(n)]
        self._seen, self.firing = set(stored), firing
        return names + [n for n, row in self._rows.items() if (row.overdue_at or now) < now]
