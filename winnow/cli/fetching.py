"""`winnow weather` as the terminal shows it."""

from winnow.cli.feeding import print_facts
from winnow.config.weather import fetched_sources
from winnow.feeds.intake import Intake
from winnow.progress import progress_bar
from winnow.schemas.durations import EVER, HOUR, MINUTE
from winnow.schemas.errors import UserError
from winnow.schemas.outputs import stamp
from winnow.schemas.settings import Settings
from winnow.weather.client import Patience
from winnow.weather.facts import facts_of
from winnow.weather.fetcher import Fetcher, Runs
from winnow.weather.for_files import to_the_terminal
from winnow.weather.sites import Site, runs_between, sites_of

_PATIENCE = Patience(tries=5, seconds=HOUR + 5 * MINUTE)
"""It waits for the next hour's calls, but not for tomorrow's."""


def fetch_weather(
    settings: Settings, start: int | None, end: int | None, now: int, is_printed: bool
) -> None:
    """Print or publish the runs. Raises UserError after that, where some could not be fetched."""
    if settings.weather is None:
        raise UserError(
            'The settings have no [weather], so nothing is fetched. Add it, with provider = "open-'
            'meteo", and give each series its `latitude` and `longitude`.'
        )
    if start is not None and start >= min(end or now, now):
        raise UserError("--from must be before --to, and in the past.")
    for series in settings.series.values():
        if series.latitude is not None and not fetched_sources(settings, series):
            to_the_terminal(f"{series.name} gets no weather: it is not forecast by the hour.")
    sites = sites_of(settings)
    with (
        progress_bar("Fetching weather") as show,
        Fetcher(settings.weather, now, _PATIENCE, to_the_terminal, show) as fetcher,
    ):
        runs: Runs
        if start is not None:
            runs = _archived(fetcher, sites, start, min(end or now, now))
        elif end is not None and end < now:
            runs = fetcher.newest_by({site: [end] for site in sites})
        else:
            runs = fetcher.newest(sites)
        if start is None and not fetcher.troubles:
            for site in (site for site in sites if not runs[site]):
                to_the_terminal(f"{site.model.name} has no recent run for {site.series.name}.")
        facts = facts_of(Intake(settings), fetcher.cache, runs)
        if is_printed:
            print_facts(facts)
        else:
            from winnow.streams.feed import publish

            count = publish(settings.kafka, facts) if any(runs.values()) else 0
            print(f"Published {count:,} messages.")
        if troubles := dict.fromkeys(map(str, fetcher.troubles.values())):
            raise UserError(f"{' '.join(troubles)} What was fetched is kept for the next try.")


def _archived(fetcher: Fetcher, sites: list[Site], start: int, end: int) -> Runs:
    """Fetch the runs that began in a span, and say which the archive lacks."""
    wanted = {site: runs_between(site.model, start, end) for site in sites}
    fetcher.fetch(wanted)
    for model, starts in {site.model: starts for site, starts in wanted.items()}.items():
        if start < model.first_run:
            first = stamp(model.first_run)[:10]
            to_the_terminal(f"Open-Meteo's archive of {model.name} begins on {first}.")
        if missing := [one for one in starts if fetcher.is_missing(model, one)]:
            to_the_terminal(
                f"Open-Meteo lacks {len(missing):,} of the {len(starts):,} runs of {model.name}, "
                f"such as that of {stamp(missing[0])}."
            )
    kept = {site: fetcher.cache.known_times(site) for site in sites}
    return {s: [one for one in wanted[s] if kept[s].get(one, EVER) < EVER] for s in sites}
