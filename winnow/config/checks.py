"""What the schema alone cannot check. Each raises ValueError, naming the setting."""

from winnow.kinds.candidates import able_models, names_of
from winnow.kinds.registry import kind_of
from winnow.schemas.inputs import INPUT_TOPICS
from winnow.schemas.outputs import OUTPUTS
from winnow.schemas.series import Series
from winnow.schemas.settings import Settings
from winnow.schemas.table import did_you_mean
from winnow.timeline.calendars import holiday_calendar

_SHARED_BY_A_POOL = ("kind", "models", "days_ahead", "weeks_ahead", "intraday_hours")
_SHARED_BY_A_TOPIC = ("format", "key_format", "registry", "registry_username", "registry_ca_file")


def check_series(series: Series) -> None:
    """That it has what its kind needs, and that its models and calendar exist."""
    where = f"series.{series.name}"
    kind = kind_of(series)
    for name in kind.options.required:
        if getattr(series, name) is None:
            raise ValueError(f"{where}.{name} is required for a {kind.name} series.")
    if series.resolution not in (*kind.options.resolutions, *[None] * bool(series.members)):
        choices = ", ".join(choice or "none at all" for choice in kind.options.resolutions)
        raise ValueError(f"{where}.resolution should be one of {choices} for a {kind.name} series.")
    if series.objective == "money" and series.money is None:
        raise ValueError(f'{where}.objective is "money", so `money` must be set too.')
    for product in kind.schedule.products(series):
        if objection := product.objection(series):
            raise ValueError(f"{where}.{objection}")
    try:
        names = names_of(able_models(series, kind.schedule.main_product.name))
    except ValueError as error:
        raise ValueError(f"{where}.models {error}") from None
    if twice := [name for name in names if names.count(name) > 1]:
        raise ValueError(
            f"{where}.models has two models of the name {twice[0]!r}. Give one a name of its own "
            'in a module, and list it as "module:name".'
        )
    try:
        if series.calendar is not None:
            holiday_calendar(series.calendar)
    except ValueError as error:
        raise ValueError(f"{where}.calendar: {error}.") from None


def check_pools(settings: Settings) -> None:
    """That the series of a pool can share their models."""
    firsts: dict[str, Series] = {}
    for series in settings.series.values():
        if series.pool is None:
            continue
        first = firsts.setdefault(series.pool, series)
        for name in (*_SHARED_BY_A_POOL, *sorted(first.shapes_models)):
            if getattr(series, name) != getattr(first, name):
                raise ValueError(
                    f"series.{series.name}.{name} differs from {first.name}'s, but both are in "
                    f"the pool {series.pool!r}. Make them the same, or use two pools."
                )


def check_feeds(settings: Settings) -> None:
    """That each file and stream names what exists."""
    own = {settings.kafka.topic(name) for name in (*INPUT_TOPICS, *OUTPUTS, "steps")}
    for number, stream in enumerate(settings.streams):
        if stream.origin in own:
            raise ValueError(f"streams.{number}.from is one of winnow's own topics. Name yours.")
        first = next(other for other in settings.streams if other.origin == stream.origin)
        for name in _SHARED_BY_A_TOPIC:
            if getattr(stream, name) != getattr(first, name):
                raise ValueError(
                    f"streams.{number}.{name} differs from that of the first [[streams]] table "
                    f"with from = {stream.origin!r}. Make them the same."
                )
    sources = {source for series in settings.series.values() for source in series.sources}
    for table, feeds in (("files", settings.files), ("streams", settings.streams)):
        for number, feed in enumerate(feeds):
            for name in filter(None, (feed.series, *feed.series_columns)):
                if name not in settings.series:
                    hint = did_you_mean(name, settings.series) or f" Add [series.{name}]."
                    raise ValueError(f"{table}.{number} names an unknown series {name!r}.{hint}")
            if feed.source is not None and feed.source not in sources:
                hint = did_you_mean(feed.source, sources) or " Add it to a series' `drivers`."
                raise ValueError(f"{table}.{number}.source {feed.source!r} drives no series.{hint}")
