"""The two clocks that a worker can run on. They tell the schedule the time, and they block."""

import math
import time

from winnow.config.routes import topics_of
from winnow.schedule.agenda import Agenda
from winnow.schedule.live import LiveAgenda
from winnow.schedule.tasks import Step, tasks_of
from winnow.schemas.series import Series
from winnow.schemas.settings import Settings
from winnow.store.clock import Simulation, use_simulated_clock, use_wall_clock
from winnow.store.offsets import Positions
from winnow.store.store import Store
from winnow.streams.metrics import Metrics
from winnow.streams.progress import IngestProgress


class WallClock:
    """Runs until it is stopped."""

    limit: Positions | None = None
    over = False

    def __init__(
        self, store: Store, settings: Settings, progress: IngestProgress, metrics: Metrics
    ) -> None:
        use_wall_clock(store.engine)
        self.now = int(time.time())
        self._agenda = LiveAgenda(Agenda(store, tasks_of(settings), self.now))
        self._progress, self._metrics = progress, metrics
        self._topics = {name: topics_of(settings, s) for name, s in settings.series.items()}

    @property
    def news_at(self) -> float:
        """When the newest weather run was seen whose forecast is not yet ready."""
        return self._agenda.news_at

    def due_steps(self) -> tuple[list[Step], bool]:
        """What may run now, and whether a forecast is about to join it."""
        self.now = int(now := time.time())
        steps = self._agenda.ready(now, self._ingested_through)
        for phase, seconds in self._agenda.longest_waits(now).items():
            self._metrics.waits.labels(phase.label).set(seconds)
        return steps, now < self.news_at + 1

    def _ingested_through(self, series: Series) -> float:
        """A topic that is missing or denied is not waited for."""
        through = self._progress.through
        return min(through.get(topic, math.inf) for topic in self._topics[series.name])


class SimulatedClock:
    """Takes in what the topics held when it began, then runs each time and phase in turn."""

    news_at = 0.0

    def __init__(
        self, store: Store, settings: Settings, progress: IngestProgress, start: int, end: int
    ) -> None:
        wanted = Simulation(start, end, progress.positions()[1])
        self.limit = use_simulated_clock(store.engine, wanted).offsets
        self.now, self.over = start, False
        self._store, self._agenda = store, Agenda(store, tasks_of(settings), start)
        self._progress, self._end, self._ingested = progress, end, False

    def due_steps(self) -> tuple[list[Step], bool]:
        """What may run now. When nothing is left and all is sent, the simulation is over."""
        self._ingested = self._ingested or self._progress.reached(self.limit)
        if not self._ingested:
            return [], False
        steps = self._agenda.earliest(self._end)
        self.now = steps[0].due if steps else self._end
        self.over = not steps and not self._store.messages.outbox_depth()
        return steps, False
