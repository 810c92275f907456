"""Read what a series' step may know."""

import numpy as np

from winnow.models.kinds import KINDS
from winnow.models.products import Product
from winnow.models.samples import Samples
from winnow.schemas.durations import DAY
from winnow.schemas.series import Series
from winnow.steps.tasks import driver_streams, own_stream
from winnow.store.store import Store
from winnow.timeline.history import History
from winnow.timeline.track import Track
from winnow.timeline.weather import with_wind_vectors


def read_readings(store: Store, series: Series, first: int, end: int, as_of: int) -> Track:
    """The series' own figures from `first` up to `end`."""
    facts = store.facts.read(own_stream(series), first, end).known_at(as_of)
    return facts.track(KINDS[series.kind].field)


def read_history(store: Store, series: Series, as_of: int, back: int, ahead: int) -> History:
    """Readings and drivers about the times from `back` before `as_of` to `ahead` after it."""
    first, end = as_of - back, as_of + ahead
    drivers: dict[str, dict[str, Track]] = {"weather": {}, "indicators": {}}
    for stream in driver_streams(series):
        facts = with_wind_vectors(store.facts.read(stream, first, end).known_at(as_of))
        prefix = "" if stream.name == series.sources[0] else f"{stream.name}:"
        drivers[stream.topic] |= {prefix + name: facts.track(name) for name in sorted(facts.values)}
    return History(series, as_of, read_readings(store, series, first, end, as_of), **drivers)


def labelled_samples(history: History, product: Product, member: int = 0) -> Samples:
    """The rows that a product's models can learn from."""
    targets = product.past_targets(history)
    samples = KINDS[history.series.kind].samples(history, targets, member)
    return samples.take(np.isfinite(samples.target) & (samples.issued <= history.as_of))


def training_history(store: Store, series: Series, product: Product, as_of: int) -> History:
    """As much of the past as a training reads."""
    return read_history(
        store, series, as_of, KINDS[series.kind].memory, product.horizon(series) + DAY
    )
