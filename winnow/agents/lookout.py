"""Look out for what is wrong around a worker, and tell the store and the alerts topic."""

import asyncio
import time
from collections.abc import Callable, Sequence

from winnow.config.routes import topics_of
from winnow.schedule.tasks import Task
from winnow.schemas.settings import Settings
from winnow.steps.alerts import alert_on_topics, firing_alerts
from winnow.store.store import Store
from winnow.streams import troubles
from winnow.streams.patience import patiently
from winnow.streams.watch import TopicWatch

_EVERY_SECONDS = 2


class Lookout:
    """Its loops run until cancelled, and apart, since each may be waiting for another server."""

    def __init__(self, store: Store, settings: Settings, tasks: Sequence[Task]) -> None:
        self._store, self._settings = store, settings
        self._task_keys = {task.key for task in tasks}
        self.silent_feeds: list[str] = []

    async def follow_topics(self, watch: TopicWatch, now: Callable[[], int]) -> None:
        """A topic in trouble is an alert for each series that it may feed."""
        while True:
            troubles.report(watch, *watch.troubles)
            problems = {
                (name, trouble.code): trouble.cause
                for trouble in watch.troubles
                for name, series in self._settings.series.items()
                if trouble.subject in topics_of(self._settings, series)
            }
            if watch.sees_all:
                await patiently(alert_on_topics, self._store, now(), problems)
            await asyncio.sleep(_EVERY_SECONDS)
            await patiently(watch.look)

    async def tell_health(self, worker: str) -> None:
        """The write also shows a database that is locked or full, to a worker with no work."""
        beat = self._store.health.beat
        while True:
            await patiently(lambda: beat(worker, int(time.time()), troubles.current()))
            firing = await patiently(firing_alerts, self._store, self._task_keys)
            silent = {name: codes.get("feed_silent") for name, codes in firing.items()}
            self.silent_feeds = [f"{name}: {said}" for name, said in silent.items() if said]
            await asyncio.sleep(_EVERY_SECONDS)
