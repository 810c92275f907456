"""The sources that `[weather]` gives each series, and that nothing else may feed."""

from collections.abc import Iterable

from winnow.kinds.registry import kind_of
from winnow.schemas.errors import UserError
from winnow.schemas.series import Series
from winnow.schemas.settings import Settings
from winnow.timeline.facts import Stream


def fetched_sources(settings: Settings, series: Series) -> dict[str, str]:
    """The weather model of each source that is fetched for a series.

    A run reaches some days ahead, so it is of no use to a series of months, years or rounds.
    """
    kind = kind_of(series)
    can_use_it = kind.weather and kind.schedule.main_product.has_gates(series)
    if settings.weather is None or series.latitude is None or not can_use_it:
        return {}
    first, *others = settings.weather.models
    return {series.name: first} | {f"{series.name}.{model}": model for model in others}


def with_fetched_drivers(settings: Settings) -> Settings:
    """Each series with its fetched sources added to its own `drivers`. Raises ValueError."""
    if settings.weather is None:
        return settings
    fetched = {name: fetched_sources(settings, one) for name, one in settings.series.items()}
    if not any(fetched.values()):
        raise ValueError(
            "[weather] has no place to fetch for. Give `latitude` and `longitude` to a series "
            "that is forecast by the hour or finer, or remove [weather]."
        )
    for table, feeds in (("files", settings.files), ("streams", settings.streams)):
        for number, feed in enumerate(feeds):
            if feed.topic == "weather" and any(feed.source in own for own in fetched.values()):
                raise ValueError(_fed_twice(f"{table}.{number}", str(feed.source)))
    every = dict(settings.series)
    for name, series in settings.series.items():
        if added := [source for source in fetched[name] if source not in series.sources]:
            every[name] = series.model_copy(update={"drivers": (*series.sources, *added)})
    return settings.model_copy(update={"series": every})


def check_not_fetched(settings: Settings, in_files: Iterable[Stream]) -> None:
    """Raises UserError where the rows of a file name a source that is fetched too."""
    fetched = {s for series in settings.series.values() for s in fetched_sources(settings, series)}
    for stream in in_files:
        if stream.topic == "weather" and stream.name in fetched:
            raise UserError(_fed_twice("One of the [[files]]", stream.name))


def _fed_twice(feed: str, source: str) -> str:
    return (
        f"{feed} has weather of the source {source!r}, which [weather] fetches too. To use both, "
        "give that feed another `source`, and list it in the series' `drivers`. To use only your "
        "own, remove [weather]."
    )
