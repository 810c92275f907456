"""Series and sisters that the settings imply without naming them."""

from winnow.feeds.formats.headers import folded
from winnow.feeds.names import names_in
from winnow.kinds.registry import KINDS, kind_of
from winnow.schemas.settings import Settings

EACH, _MOST_NAMES = "*", 10_000
_MOST_SISTERS = 12


def for_each_name(settings: Settings) -> Settings:
    """`[series."*"]` stands for every name in its topic's files that has no table of its own."""
    every = dict(settings.series)
    if (template := every.pop(EACH, None)) is None:
        return settings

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
            names[key] if d == EACH else d for d in template.drivers
        )
        own = {"name": names[key], "pool": template.pool or EACH, "drivers": drivers}
        every[names[key]] = template.model_copy(update=own)
    return settings.model_copy(update={"series": dict(sorted(every.items()))})


def with_sisters(settings: Settings) -> Settings:
    """By default they are the other series of the same kind, unit and pool."""
    every = dict(settings.series)
    for name, series in settings.series.items():
        if not kind_of(series).options.takes("sisters"):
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
