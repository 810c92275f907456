"""From fetched runs to facts, by the rules that all weather goes through."""

from collections import defaultdict
from collections.abc import Iterator

import numpy as np

from winnow.feeds.batch import Batch
from winnow.feeds.intake import Drivers, Intake
from winnow.feeds.labels import Labels
from winnow.feeds.letters import Origins
from winnow.feeds.results import Results, has_none
from winnow.schemas.durations import EVER, HOUR
from winnow.weather.cache import Cache
from winnow.weather.fetcher import Runs
from winnow.weather.sites import Run, Site

_OF_THE_HOUR_BEFORE = ("radiation", "precipitation")
"""Open-Meteo stamps these at the end of the hour that they are the mean or the sum of."""
_RUNS_AT_ONCE = 200


def facts_of(intake: Intake, cache: Cache, runs: Runs, since: int = -EVER) -> Iterator[Results]:
    """What the kept ones of these runs say of the times from `since` on, a site's oldest first."""
    waiting: dict[object, list[tuple[Site, Run]]] = defaultdict(list)
    for site, starts in runs.items():
        alike = waiting[site.variables, site.hours]
        for run in cache.read(site, starts):
            alike.append((site, run))
            if len(alike) == _RUNS_AT_ONCE:
                yield from _results(intake, alike, since)
                alike.clear()
    for alike in filter(None, waiting.values()):
        yield from _results(intake, alike, since)


def _results(intake: Intake, alike: list[tuple[Site, Run]], since: int) -> Iterator[Results]:
    """A mean of the hour before is stamped at the middle of that hour, in a fact of its own."""
    site, runs = alike[0][0], [run for _, run in alike]
    of_row = np.arange(len(runs)).repeat(site.hours)
    source = Labels.of([site.source for site, _ in alike]).take(of_row)
    issued_at, available_at = np.array([run[:2] for run in runs], np.int64)[of_row].T
    on_the_hour = issued_at + np.tile(np.arange(site.hours), len(runs)) * HOUR
    columns = dict(zip(site.variables, np.concatenate([r.values for r in runs]).T, strict=True))
    for are_means, time in ((False, on_the_hour), (True, on_the_hour - HOUR // 2)):
        values = {n: c for n, c in columns.items() if n.endswith(_OF_THE_HOUR_BEFORE) == are_means}
        if values:
            origins = Origins.in_file(lambda _: "Open-Meteo", np.zeros(len(time), np.int64))
            batch = Batch("weather", origins, lambda _: None)
            batch.drop(has_none(values.values()) | (time < np.maximum(issued_at, since)))
            said = Drivers(source, time, issued_at, values, available_at)
            yield batch.results(intake.drivers(batch, said, 0))
