"""The weather that goes with the readings of the `[[files]]`, for the commands without Kafka."""

import sys
from collections.abc import Callable, Iterator
from itertools import chain

import numpy as np

from winnow.config.weather import check_not_fetched
from winnow.feeds.intake import Intake
from winnow.feeds.results import Results
from winnow.forecaster.streams import own_stream
from winnow.kinds.registry import kind_of
from winnow.progress import Show
from winnow.schemas.durations import DAY, EVER, HOUR
from winnow.schemas.errors import ServerAway
from winnow.schemas.outputs import stamp
from winnow.schemas.settings import Settings
from winnow.timeline.grid import Grid
from winnow.timeline.source import FactSource
from winnow.weather.client import Patience
from winnow.weather.facts import facts_of
from winnow.weather.fetcher import Fetcher
from winnow.weather.sites import Site, runs_between, sites_of

Span = tuple[int, int]

_STILL_LIVE = 7 * DAY
"""A series whose last reading is younger than this is forecast as of now."""


def to_the_terminal(note: str) -> None:
    """Tell the user at once, since the work that it is about may take long."""
    print(note, file=sys.stderr, flush=True)


class WeatherForFiles(Fetcher):
    """Its methods fetch what is lacking, and go on with what is kept where the server fails.

    Making one raises UserError where the files have weather of a fetched source.
    """

    def __init__(
        self,
        settings: Settings,
        files: FactSource,
        now: int,
        patience: Patience,
        show: Show,
        tell: Callable[[str], None] = to_the_terminal,
    ) -> None:
        assert settings.weather
        check_not_fetched(settings, files.revisions())
        super().__init__(settings.weather, now, patience, tell, show)
        self._sites, self._intake = sites_of(settings), Intake(settings)
        self._read: dict[Site, Span] = {}
        """The first and last reading of each site's series that has any."""
        for site in self._sites:
            if len(times := files.outline(own_stream(site.series), EVER, EVER)):
                self._read[site] = int(times.min()), int(times.max()) + Grid.of(site.series).step

    def for_a_backtest(self, start: int | None, end: int | None) -> Iterator[Results]:
        """The history, and the runs of the span that is replayed, where that was given."""
        spans = {}
        for site in self._sites:
            times = [*self._read.get(site, ()), *filter(None, (start, end))]
            if times:
                spans[site] = min(times), end or max(times)
        return self._history(spans)

    def for_learning(self) -> Iterator[Results]:
        """The runs of each gate up to now or, for readings that end in the past, to their end."""
        return self._history(
            {
                site: (first, self.now if self._is_live(site) else _last_gate(site, last))
                for site, (first, last) in self._read.items()
            }
        )

    def for_a_forecast(self, at: int | None) -> list[Results]:
        """The newest run that was out `at` that time. By default that is now, for live series."""
        if at is not None and at < self.now:
            runs = self.newest_by({site: [at] for site in self._sites})
        else:
            runs = self.newest([site for site in self._sites if at or self._is_live(site)])
        return list(facts_of(self._intake, self.cache, runs))

    def warnings(self) -> dict[str, str]:
        """By series, why its weather may not be the newest."""
        return {
            site.series.name: f"The weather of {site.source} may not be the newest. {trouble}"
            for site in reversed(self._sites)
            if (trouble := self.troubles.get(site.model.name))
        }

    def _is_live(self, site: Site) -> bool:
        """Also where its last runs would reach to today, which would pass for live weather."""
        last = self._read[site][1] if site in self._read else self.now
        return last > self.now - max(_STILL_LIVE, site.hours * HOUR + 2 * DAY)

    def _history(self, spans: dict[Site, Span]) -> Iterator[Results]:
        """A day-ahead forecast needs only the newest run at each gate. Intraday needs them all."""
        every_run, gates, since = {}, {}, {}
        for site, (first, last) in spans.items():
            schedule, last = kind_of(site.series).schedule, min(last, self.now)
            # Each run that reaches `since` is taken, so the past stays the same as `first` moves.
            since[site] = max(first, last - schedule.memory) - DAY
            first = since[site] - site.hours * HOUR
            if any(product.on_drivers for product in schedule.products(site.series)):
                every_run[site] = runs_between(site.model, first, last - site.model.delay + 1)
            else:
                gates[site] = _gates(site, max(first, site.model.first_run), last)
        self.fetch(every_run)
        runs = {**every_run, **self.newest_by(gates)}
        self._report(spans)
        return chain.from_iterable(
            facts_of(self._intake, self.cache, {site: starts}, since[site])
            for site, starts in runs.items()
        )

    def _report(self, spans: dict[Site, Span]) -> None:
        """Raises a refusal, such as of the key, where nothing is kept to go on with."""
        for name, trouble in self.troubles.items():
            kept = (self.cache.known_times(s) for s in self._sites if s.model.name == name)
            if not (isinstance(trouble, ServerAway) or any(kept)):
                raise trouble
        for text in dict.fromkeys(map(str, self.troubles.values())):
            self._tell(f"{text} This goes on with the weather that is kept. Run it again for more.")
        for model in dict.fromkeys(s.model for s, at in spans.items() if at[0] < s.model.first_run):
            self._tell(
                f"Open-Meteo's archive of {model.name} begins on {stamp(model.first_run)[:10]}, "
                "so the readings before that have none of its weather."
            )
        for site in spans:
            if set(self.cache.known_times(site).values()) == {EVER}:
                self._tell(f"{site.model.name} has no weather at {site.series.name}'s place.")


def _gates(site: Site, first: int, last: int) -> list[int]:
    grid = Grid.of(site.series)
    gates = grid.at(np.arange(int(grid.day(first)), int(grid.day(last)) + 1), site.series.gate)
    return gates[gates <= last].tolist()


def _last_gate(site: Site, last_reading_ends: int) -> int:
    """Readings that end before their day's gate are still forecast from that gate."""
    grid = Grid.of(site.series)
    return max(last_reading_ends, int(grid.at(grid.day(last_reading_ends - 1), site.series.gate)))
