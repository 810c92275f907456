"""Fetch each new weather run and publish it. One worker at a time does so, for the whole fleet."""

import asyncio
import logging
import time
from functools import partial

from winnow.schemas.errors import UserError
from winnow.schemas.settings import Settings
from winnow.store.store import Store
from winnow.streams.feed import publish
from winnow.streams.metrics import Metrics
from winnow.streams.patience import patiently
from winnow.weather.client import Patience
from winnow.weather.fetcher import Fetcher
from winnow.weather.live import LiveRuns
from winnow.weather.sites import sites_of

log = logging.getLogger(__name__)

WEATHER_TASK = "weather"
"""The task whose lease says which worker fetches."""
_LEASE_SECONDS = 12
_EVERY_SECONDS, _LONGEST_PAUSE_SECONDS = 60, 600
_PATIENCE = Patience(tries=3, seconds=120)


class WeatherAgent:
    """It works in a thread, and its runs come in through Kafka, so no gate waits for it."""

    def __init__(self, store: Store, settings: Settings, metrics: Metrics, worker: str) -> None:
        self._store, self._settings, self._metrics, self._worker = store, settings, metrics, worker

    async def run(self) -> None:
        """Until cancelled. The lease is renewed beside the fetching, however long that takes."""
        cursors = self._store.cursors
        await patiently(cursors.begin, [WEATHER_TASK], 1)
        turn = (await patiently(cursors.read, [WEATHER_TASK]))[WEATHER_TASK]

        def take_turn() -> bool:
            return cursors.lease(turn, self._worker, int(time.time()), _LEASE_SECONDS)

        while True:
            if await patiently(take_turn):
                async with asyncio.TaskGroup() as group:
                    fetching = group.create_task(self._keep_fetching())
                    while await patiently(take_turn):
                        await asyncio.sleep(_LEASE_SECONDS / 3)
                    fetching.cancel()
            await asyncio.sleep(_LEASE_SECONDS / 3)

    async def _keep_fetching(self) -> None:
        """Go on from the runs in the store, whichever worker fetched those."""
        assert self._settings.weather
        stored = await patiently(self._store.facts.last_runs)
        if new := [site.source for site in sites_of(self._settings) if site.stream not in stored]:
            log.warning(
                "The store has no weather of %s yet. Only new runs are fetched: publish those of "
                "the history with `winnow weather --from`.",
                new[0] + f" and {len(new) - 1:,} more" * (len(new) > 1),
            )
        fetcher = await asyncio.to_thread(
            Fetcher, self._settings.weather, int(time.time()), _PATIENCE, log.warning, keeps=False
        )
        runs, pause = LiveRuns(self._settings, fetcher, stored), _EVERY_SECONDS
        while True:
            has_failed = await asyncio.to_thread(self._fetch, fetcher, runs)
            await asyncio.sleep(pause if has_failed else _EVERY_SECONDS)
            pause = min(2 * pause, _LONGEST_PAUSE_SECONDS) if has_failed else _EVERY_SECONDS

    def _fetch(self, fetcher: Fetcher, runs: LiveRuns) -> bool:
        """Whether the weather server failed for every model. No failure here stops the worker."""
        assert self._settings.weather
        models, calls = self._settings.weather.models, fetcher.calls
        try:
            sent = runs.publish(int(time.time()), partial(publish, self._settings.kafka))
            troubles = {model: str(trouble) for model, trouble in fetcher.troubles.items()}
        except Exception as error:
            if not isinstance(error, UserError):
                log.exception("Fetching the weather failed")
            sent, troubles = [], dict.fromkeys(models, str(error))
        self._metrics.weather_calls.inc(fetcher.calls - calls)
        for site in sent:
            self._metrics.weather_runs.labels(site.model.name).inc()
        if sent:
            log.info("Published %d weather runs, counting each site's", len(sent))
        for model, trouble in troubles.items():
            self._metrics.weather_failures.labels(model).inc()
            log.warning("No new weather from %s, so forecasts use its last run. %s", model, trouble)
        return len(fetcher.troubles) == len(models)
