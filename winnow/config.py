"""Read a settings file, and check each series against its kind."""

import tomllib
from pathlib import Path

from pydantic import ValidationError

from winnow.models.kinds import KINDS
from winnow.schemas.errors import UserError, complaint
from winnow.schemas.inputs import INPUT_TOPICS
from winnow.schemas.outputs import OUTPUTS
from winnow.schemas.series import Series, did_you_mean
from winnow.schemas.settings import Settings, sqlite_path, sqlite_url
from winnow.timeline.calendars import holiday_calendar

_EACH, _MOST_NAMES = "*", 10_000
_MOST_SISTERS = 12
_SHARED_BY_A_POOL = (
    "kind",
    "resolution",
    "models",
    "days_ahead",
    "intraday_hours",
    "learner",
    "boosting",
)


def load_settings(path: Path) -> Settings:
    """The settings in a file, with its paths made absolute. Raises UserError."""
    try:
        settings = Settings(**tomllib.loads(path.read_text(encoding="utf-8-sig")))
        for series in settings.series.values():
            _check_series(series)
        settings = _for_each_name(_rooted(settings, path.resolve().parent))
        _check_pools(settings)
        settings = _with_sisters(settings)
        _check_feeds(settings)
    except OSError as error:
        raise UserError(
            f"{path}: {error.strerror}. `winnow init` writes a settings file."
        ) from None
    except UnicodeDecodeError:
        raise UserError(f"{path} is not UTF-8 text. Save it as UTF-8.") from None
    except ValidationError as invalid:
        first = invalid.errors()[0]
        place = [str(part) for part in first["loc"] if not str(part).startswith("datetime.")]
        raise UserError(f"{path}: {'.'.join(place) or 'the file'} {complaint(first)}") from None
    except ValueError as error:
        raise UserError(f"{path}: {error}") from None
    return settings


def _check_series(series: Series) -> None:
    where = f"series.{series.name}"
    kind = KINDS.get(series.kind)
    if kind is None:
        raise ValueError(f"{where}.kind should be one of {', '.join(KINDS)}, not {series.kind!r}.")
    for name in kind.required:
        if getattr(series, name) is None:
            raise ValueError(f"{where}.{name} is required for a {kind.name} series.")
    for name in sorted(series.model_fields_set):
        if not kind.takes(name):
            raise ValueError(f"{where}.{name} does not apply to a {kind.name} series. Remove it.")
    if series.resolution not in kind.resolutions:
        choices = ", ".join(choice or "none at all" for choice in kind.resolutions)
        raise ValueError(f"{where}.resolution should be one of {choices} for a {kind.name} series.")
    if series.objective == "money" and series.money is None:
        raise ValueError(f'{where}.objective is "money", so `money` must be set too.')
    known = [model.name for model in kind.every_model]
    for name in series.models or ():
        if name not in known:
            hint = did_you_mean(name, known) or f" The models are {', '.join(known)}."
            raise ValueError(f"{where}.models has no model {name!r}.{hint}")
    try:
        if series.calendar is not None:
            holiday_calendar(series.calendar)
    except ValueError as error:
        raise ValueError(f"{where}.calendar: {error}.") from None


def _check_pools(settings: Settings) -> None:
    firsts: dict[str, Series] = {}
    for series in settings.series.values():
        if series.pool is None:
            continue
        first = firsts.setdefault(series.pool, series)
        for name in _SHARED_BY_A_POOL:
            if getattr(series, name) != getattr(first, name):
                raise ValueError(
                    f"series.{series.name}.{name} differs from {first.name}'s, but both are in "
                    f"the pool {series.pool!r}. Make them the same, or use two pools."
                )


def _check_feeds(settings: Settings) -> None:
    own = {settings.kafka.topic(name) for name in (*INPUT_TOPICS, *OUTPUTS, "steps")}
    for number, stream in enumerate(settings.streams):
        if stream.origin in own:
            raise ValueError(f"streams.{number}.from is one of winnow's own topics. Name yours.")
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


def _for_each_name(settings: Settings) -> Settings:
    """`[series."*"]` stands for every name in its topic's files that has no table of its own."""
    every = dict(settings.series)
    if (template := every.pop(_EACH, None)) is None:
        return settings
    from winnow.feeds.headers import folded
    from winnow.feeds.names import names_in

    topic, names = KINDS[template.kind].topic, dict[str, str]()
    for feed in settings.files:
        if feed.topic == topic and not feed.series:
            names = (
                dict(zip(map(folded, feed.series_columns), feed.series_columns, strict=True))
                or names_in(feed)
            ) | names
    if not 0 < len(names) <= _MOST_NAMES:
        raise ValueError(
            f'series."*" needs from 1 to {_MOST_NAMES:,} names in the {topic} files, and finds '
            f"{len(names):,}. Check `columns.series` under [[files]]."
        )
    for key in names.keys() - set(map(folded, every)):
        drivers = template.drivers and tuple(
            names[key] if d == _EACH else d for d in template.drivers
        )
        own = {"name": names[key], "pool": template.pool or _EACH, "drivers": drivers}
        every[names[key]] = template.model_copy(update=own)
    return settings.model_copy(update={"series": dict(sorted(every.items()))})


def _with_sisters(settings: Settings) -> Settings:
    """By default they are the other series of the same kind, unit and pool."""
    every = dict(settings.series)
    for name, series in settings.series.items():
        if "sisters" not in KINDS[series.kind].optional:
            continue
        kin = {
            n: one for n, one in settings.series.items() if n != name and one.kind == series.kind
        }
        for unknown in set(series.sisters or ()) - set(kin):
            raise ValueError(
                f"series.{name}.sisters: {unknown!r} is no other {series.kind} series."
            )
        if series.sisters is None:
            alike = [
                n for n, one in kin.items() if (one.unit, one.pool) == (series.unit, series.pool)
            ]
            every[name] = series.model_copy(
                update={"sisters": tuple(sorted(alike)[:_MOST_SISTERS])}
            )
    return settings.model_copy(update={"series": every})


def _rooted(settings: Settings, folder: Path) -> Settings:
    files = tuple(feed.model_copy(update={"path": folder / feed.path}) for feed in settings.files)
    certificates = {name: folder / path for name, path in settings.kafka if isinstance(path, Path)}
    kafka, store = settings.kafka.model_copy(update=certificates), settings.store
    if path := sqlite_path(store.url):
        store = store.model_copy(update={"url": sqlite_url(folder / path)})
    return settings.model_copy(update={"files": files, "kafka": kafka, "store": store})
