"""Read what a series' step may know, with whatever is sick kept apart."""

from dataclasses import replace

import numpy as np

from winnow.models.kinds import KINDS
from winnow.models.products import Product
from winnow.models.samples import Samples
from winnow.schemas.durations import DAY
from winnow.schemas.inputs import LONGEST_RESTRICTION
from winnow.schemas.series import Series
from winnow.steps.retained import policy_of, read_retained, untrained_days
from winnow.steps.tasks import Pool, driver_streams, own_stream
from winnow.store.store import Store
from winnow.timeline import quality
from winnow.timeline.facts import Facts, Stream
from winnow.timeline.grid import Grid
from winnow.timeline.history import History
from winnow.timeline.resample import on_grid
from winnow.timeline.track import Track
from winnow.timeline.weather import with_wind_vectors

_CONTEXT = 3 * DAY
"""A reading is judged with this much of what came before it."""


def read_history(store: Store, series: Series, as_of: int, back: int, ahead: int) -> History:
    """Readings and drivers about the times from `back` before `as_of` to `ahead` after it."""
    return _read(store, series, as_of - back, as_of + ahead, as_of, series.sources)


def read_truth(store: Store, series: Series, first: int, end: int, as_of: int) -> History:
    """Enough of a history to tell which readings from `first` up to `end` are sound."""
    context = max(_CONTEXT, 12 * Grid.of(series).step)
    return _read(store, series, first - context, end, as_of, series.sources[:1])


def read_readings(store: Store, series: Series, first: int, end: int, as_of: int) -> Track:
    """The series' own sound figures from `first` up to `end`."""
    readings = read_truth(store, series, first, end, as_of).readings
    return readings.where(readings.time >= first)


def training_history(store: Store, series: Series, product: Product, as_of: int) -> History:
    """As much of the past as a training reads."""
    back, ahead = KINDS[series.kind].memory, product.horizon(series) + DAY
    return read_history(store, series, as_of, back, ahead)


def labelled_samples(history: History, product: Product, member: int = 0) -> Samples:
    """The rows that a product's models can learn from."""
    samples = KINDS[history.series.kind].samples(history, product.past_targets(history), member)
    return samples.take(np.isfinite(samples.target) & (samples.issued <= history.as_of))


def series_samples(
    store: Store, series: Series, product: Product, as_of: int, member: int = 0
) -> tuple[Samples, History]:
    """The labelled rows of a training's history, and of the rare days from before it."""
    history, kind = training_history(store, series, product, as_of), KINDS[series.kind]
    pieces = [labelled_samples(history, product, member)]
    for day in sorted({*read_retained(store, series).rare, *policy_of(store, series).pinned}):
        first, end = history.grid.at([day, day + 1]).tolist()
        if end <= as_of - kind.memory:
            then = _read(store, series, first - kind.lookback, end + DAY, as_of, series.sources)
            samples = labelled_samples(then, product, member)
            pieces.append(samples.take(samples.day == day))
    return Samples.pooled(pieces), history


def pool_samples(
    store: Store, pool: Pool, product: Product, as_of: int
) -> tuple[Samples, tuple[str, ...]]:
    """A pool's retained rows that have what the models need, and the names of those needs."""
    members = []
    for number, series in enumerate(pool.members):
        samples, _ = series_samples(store, series, product, as_of, number)
        members.append(samples.take(~np.isin(samples.day, untrained_days(store, series))))
    samples = Samples.pooled(members)
    unused = set.intersection(*(read_retained(store, one).dropped_features for one in pool.members))
    samples = samples.with_features([name for name in samples.names if name not in unused])
    needs = KINDS[pool.members[0].kind].needs(samples)[1] if len(samples) else ()
    return samples.take(~samples.lacking(needs)), needs


def _read(
    store: Store, series: Series, first: int, end: int, as_of: int, sources: tuple[str, ...]
) -> History:
    drivers: dict[str, dict[str, Track]] = {"weather": {}, "indicators": {}}
    impossible = [Track.empty()]
    for stream in driver_streams(series):
        if stream.name in sources and len(facts := store.facts.read(stream, first, end)):
            facts = facts.known_at(as_of)
            facts, bad = quality.without(facts, quality.impossible_drivers(facts))
            facts, prefix = (
                with_wind_vectors(facts),
                "" if stream.name == sources[0] else f"{stream.name}:",
            )
            drivers[stream.topic] |= {
                prefix + name: facts.track(name) for name in sorted(facts.values)
            }
            impossible.append(bad)
    notices = Facts.empty()
    if series.capacity_mw is not None:
        stream = Stream("availability", series.name)
        notices = store.facts.read(stream, first - LONGEST_RESTRICTION, end).known_at(as_of)
        notices = notices.take(notices.column("end") > first)
    own = store.facts.read(own_stream(series), first, end).known_at(as_of)
    sisters = []
    for name in series.sisters or ():
        kind = KINDS[series.kind]
        track = (
            store.facts.read(Stream(kind.topic, name), first, end).known_at(as_of).track(kind.field)
        )
        sisters.append(track.where(~kind.impossible(series, track.value)))
    faults = {"impossible_weather": Track.joined(impossible)}
    return _screened(
        History(series, as_of, Track.empty(), own, notices, faults, sisters, **drivers)
    )


def _screened(history: History) -> History:
    """Put the readings on the grid. Impossible ones go first, or they would spoil a mean."""
    series, kind, grid = history.series, KINDS[history.series.kind], history.grid
    values = history.facts.column(kind.field)
    facts, impossible = quality.without(
        history.facts, {kind.field: kind.impossible(series, values)}
    )
    readings = on_grid(facts, kind.field, grid, series.parts)
    history, last = replace(history, facts=facts, readings=readings), readings.final()

    flags = kind.faults(history)
    marks = facts.track("refused").final()
    marks = marks.where(~np.isin(marks.time, facts.track(kind.field).time))
    doubtful = quality.among_refused(last, marks.time)
    flags["wrong_unit"] = flags.get("wrong_unit", False) | doubtful
    faults = {code: last.where(rows) for code, rows in flags.items()}
    faults["wrong_unit"] = Track.joined([faults["wrong_unit"], marks])
    faults["impossible_reading"] = impossible

    left_out = np.any([*flags.values(), kind.held_back(history, last.time)], axis=0)
    return replace(
        history,
        readings=readings.where(~np.isin(readings.time, last.time[left_out])),
        faults={
            code: found for code, found in (history.faults | faults).items() if len(found.time)
        },
    )
