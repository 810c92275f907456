"""Bring runs into the cache, in as few requests as can be, and date each by when it came out."""

import math
import sqlite3
import zlib
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from typing import Self, TypeVar

import numpy as np

from winnow.progress import Show, show_nothing
from winnow.schemas.durations import DAY, EVER, HOUR, MINUTE
from winnow.schemas.errors import ServerAway, UserError
from winnow.schemas.open_meteo import WeatherModel
from winnow.schemas.settings import Weather
from winnow.weather.answers import Request
from winnow.weather.cache import Cache
from winnow.weather.client import Client, Newest, Patience
from winnow.weather.sites import Place, Run, Site, run_before

T = TypeVar("T")

Runs = Mapping[Site, Iterable[int]]
"""For each site, the starts of some runs."""

_PLACES_AT_ONCE = 100
_LONG_BACKFILL_REQUESTS = 20
_STANDS_IN = 4
"""How many earlier runs are tried in place of one that is missing."""
_MAY_STILL_COME, _ASK_AGAIN = 2 * DAY, 10 * MINUTE


class Fetcher:
    """It raises nothing for a server's fault: it notes that in `troubles`, and stops asking.

    Without `keeps`, the runs are held only in memory.
    """

    def __init__(
        self,
        weather: Weather,
        now: int,
        patience: Patience,
        tell: Callable[[str], None],
        show: Show = show_nothing,
        keeps: bool = True,
    ) -> None:
        self._client, self._tell, self._show = Client(weather, patience, tell), tell, show
        self._folder = weather.cache
        path = weather.cache / "runs.db" if keeps else None
        self.cache = Cache(path, weather.url or weather.provider, tell)
        self.cache.forget_empty_runs(since=now - _MAY_STILL_COME)
        self._ask_again_at = dict.fromkeys(self.cache.gaps(), math.inf)
        """For each run that was missing, by model and start."""
        self.calls = 0.0
        """How many calls have been answered, as Open-Meteo counts them."""
        self.start_anew(now)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, _: object, error: BaseException | None, __: object) -> None:
        self._client.close()
        self.cache.close()
        if isinstance(error, sqlite3.DatabaseError | zlib.error):
            raise UserError(f"Cannot use {self._folder}: {error}. Delete it if it is damaged.")

    def start_anew(self, now: int) -> None:
        """Ask again for the newest runs, and for whatever failed."""
        self.now = now
        self.troubles: dict[str, UserError] = {}
        """By model, why it is not asked for any more."""
        self._newest: dict[WeatherModel, Newest | None] = {}

    def fetch(self, wanted: Runs) -> None:
        """Get those of these runs that are out and not yet kept, the newest first."""
        lacking: dict[tuple[int, WeatherModel], list[Site]] = defaultdict(list)
        for site, starts in wanted.items():
            for start in set(starts) - self.cache.known_times(site).keys():
                lacking[start, site.model].append(site)
        requests = [
            (model, known_at, *one)
            for (start, model), sites in sorted(lacking.items(), reverse=True)
            if not self.is_missing(model, start) and (known_at := self._known_at(model, start))
            for one in _requests(start, sites)
        ]
        if len(requests) >= _LONG_BACKFILL_REQUESTS:
            self._announce([request for *_, request, _ in requests])
        for number, (model, known_at, request, sites) in enumerate(requests):
            self._show("Fetching weather", number / len(requests) or None)
            if model.name not in self.troubles and not self.is_missing(model, request.run):
                self._ask(model, known_at, request, sites)

    def newest_by(self, moments: Mapping[Site, Iterable[int]]) -> dict[Site, set[int]]:
        """For each site, the newest run that was out at each of these moments.

        It goes by the model's usual delay, so that a backtest's runs do not depend on which
        others happen to be kept.
        """
        return self._first_found(
            {
                site: {at: run_before(at - site.model.delay + 1) for at in own}
                for site, own in moments.items()
            }
        )

    def newest(self, sites: Sequence[Site]) -> dict[Site, set[int]]:
        """For each site, the newest run that is out now or, failing that, the newest one kept."""
        self._first_found({site: {self.now: self.newest_start(site.model)} for site in sites})
        return {site: self._newest_kept(site) for site in sites}

    def newest_start(self, model: WeatherModel) -> int:
        """The start of the newest run that should be out now."""
        if (newest := self._told_newest(model)) is None:
            return run_before(self.now - model.delay + 1)
        return newest.start if newest.available_at <= self.now else run_before(newest.start)

    def is_missing(self, model: WeatherModel, start: int) -> bool:
        """Whether the server has said that it lacks a run."""
        return self._ask_again_at.get((model.name, start), 0) > self.now

    def _newest_kept(self, site: Site) -> set[int]:
        known_at, oldest = self.cache.known_times(site), self.now - site.hours * HOUR
        told = self._newest.get(site.model)
        oldest = min(oldest, told.start) if told else oldest
        starts = [start for start, at in known_at.items() if at <= self.now and start >= oldest]
        return set(sorted(starts)[-1:])

    def _first_found(self, tried: dict[Site, dict[int, int]]) -> dict[Site, set[int]]:
        """For each moment, the run given or else the nearest earlier one that was out by then."""
        found: dict[Site, set[int]] = {site: set() for site in tried}
        for _ in range(1 + _STANDS_IN):
            self.fetch({site: starts.values() for site, starts in tried.items() if starts})
            for site, starts in tried.items():
                known_at = self.cache.known_times(site) if starts else {}
                for moment, start in list(starts.items()):
                    if known_at.get(start, math.inf) <= moment:
                        found[site].add(starts.pop(moment))
                    else:
                        starts[moment] = run_before(start)
        return found

    def _known_at(self, model: WeatherModel, start: int) -> int | None:
        """When a run came out, or a time that is surely no earlier. None if it is not to be had."""
        if start < model.first_run:
            return None
        known_at, newest = start + model.delay, self._told_newest(model)
        if newest and start >= newest.start:
            known_at = newest.available_at if start == newest.start else self.now + 1
        elif newest:
            known_at = min(known_at, newest.available_at)
        if known_at > self.now or model.name in self.troubles:
            return None
        return self.now if (model.name, start) in self._ask_again_at else known_at

    def _told_newest(self, model: WeatherModel) -> Newest | None:
        if model not in self._newest:
            self._newest[model] = self._unless_troubled(model, lambda: self._client.newest(model))
        return self._newest[model]

    def _ask(self, model: WeatherModel, known_at: int, request: Request, sites: list[Site]) -> None:
        values = self._unless_troubled(model, lambda: self._client.run(request))
        if model.name in self.troubles:
            return
        self.calls += 1 if values is None else request.calls
        is_settled = request.run < self.now - _MAY_STILL_COME
        if values is None:
            self._ask_again_at[model.name, request.run] = (
                math.inf if is_settled else self.now + _ASK_AGAIN
            )
            if is_settled:
                self.cache.keep_gap(model.name, request.run)
            return
        at_place = dict(zip(request.places, values, strict=True))
        runs = {}
        for site in sites:
            columns = list(map(request.variables.index, site.variables))
            own = at_place[site.place][: site.hours, columns]
            runs[site] = Run(request.run, EVER if np.isnan(own).all() else known_at, own)
        self.cache.keep(runs)

    def _unless_troubled(self, model: WeatherModel, ask: Callable[[], T]) -> T | None:
        """A server that is away for one model is away for all."""
        away = next((one for one in self.troubles.values() if isinstance(one, ServerAway)), None)
        try:
            if away is None:
                return ask()
            self.troubles.setdefault(model.name, away)
        except UserError as trouble:
            self.troubles[model.name] = trouble
        return None

    def _announce(self, requests: list[Request]) -> None:
        calls = math.ceil(sum(request.calls for request in requests))
        runs = len({(request.model, request.run) for request in requests})
        text = f"Fetching {runs:,} weather runs takes {calls:,} calls to Open-Meteo."
        for span, unit in ((DAY, "a day"), (HOUR, "an hour"), (MINUTE, "a minute")):
            if calls > (most := self._client.allowance.limits.get(span, math.inf)):
                text += f" Free use allows {most:,} {unit}."
                break
        self._tell(f"{text} They are kept, so it goes on where it stops.")


def _requests(start: int, sites: list[Site]) -> Iterator[tuple[Request, list[Site]]]:
    """One run of one model at these sites. Those at one place are asked for as one."""
    by_place: dict[Place, list[Site]] = defaultdict(list)
    for site in sites:
        by_place[site.place].append(site)
    alike: dict[tuple[tuple[str, ...], int], list[Place]] = defaultdict(list)
    for place, here in by_place.items():
        variables = tuple(sorted({name for site in here for name in site.variables}))
        alike[variables, max(site.hours for site in here)].append(place)
    for (variables, hours), places in alike.items():
        for first in range(0, len(places), _PLACES_AT_ONCE):
            some = tuple(places[first : first + _PLACES_AT_ONCE])
            request = Request(sites[0].model.name, start, some, variables, hours)
            yield request, [site for place in some for site in by_place[place]]
