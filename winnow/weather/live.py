"""What a worker has yet to publish: each new run, and those that came while nobody fetched."""

from collections.abc import Callable, Iterable, Mapping

from winnow.feeds.intake import Intake
from winnow.feeds.results import Results
from winnow.schemas.durations import DAY
from winnow.schemas.settings import Settings
from winnow.timeline.facts import Stream
from winnow.weather.facts import facts_of
from winnow.weather.fetcher import Fetcher, Runs
from winnow.weather.sites import Site, runs_between, sites_of

_MOST_MADE_UP = 7 * DAY


class LiveRuns:
    """`stored` has the start of the newest run that the store holds of each stream."""

    def __init__(self, settings: Settings, fetcher: Fetcher, stored: Mapping[Stream, int]) -> None:
        self._fetcher, self._intake = fetcher, Intake(settings)
        self._sites = sites_of(settings)
        self._since = {site: stored[site.stream] for site in self._sites if site.stream in stored}
        """The run after which each site's are wanted. A new site begins with the newest."""
        self._done: dict[Site, set[int]] = {site: set() for site in self._sites}

    def publish(self, now: int, send: Callable[[Iterable[Results]], object]) -> list[Site]:
        """Fetch and send what is out by `now`, and return its site for each run that was sent."""
        fetcher, oldest = self._fetcher, now - _MOST_MADE_UP
        fetcher.start_anew(now)
        # The newest go first and apart, since a gate may be waiting for them.
        new = fetcher.newest([site for site in self._sites if site not in self._since])
        sent = self._send(new, send)
        for site, starts in new.items():
            if starts or site.model.name not in fetcher.troubles:
                self._since[site] = max(starts, default=fetcher.newest_start(site.model))
        newest = {site: fetcher.newest_start(site.model) for site in self._since}
        sent += self._send({s: [run] for s, run in newest.items() if run > self._since[s]}, send)
        missed = {
            site: runs_between(site.model, max(since, oldest) + 1, newest[site])
            for site, since in self._since.items()
        }
        sent += self._send(missed, send)
        fetcher.cache.forget_runs()
        for site, start in newest.items():
            self._done[site] = {one for one in self._done[site] if one > oldest or one == start}
        return sent

    def _send(self, runs: Runs, send: Callable[[Iterable[Results]], object]) -> list[Site]:
        cache = self._fetcher.cache
        wanted = {site: own for site in runs if (own := set(runs[site]) - self._done[site])}
        self._fetcher.fetch(wanted)
        found = {site: own & cache.known_times(site).keys() for site, own in wanted.items()}
        if any(found.values()):
            send(facts_of(self._intake, cache, found))
        for site, starts in found.items():
            self._done[site] |= starts
        return [site for site, starts in found.items() for _ in starts]
