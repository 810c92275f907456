"""The rows that a training or a valuation learns from, once the guard has been over them."""

from typing import NamedTuple

import numpy as np

from winnow.forecaster.guard.inputs import screen_inputs
from winnow.forecaster.guard.levels import restated
from winnow.forecaster.guard.profile import Profile, study
from winnow.kinds.products import Product
from winnow.kinds.registry import KINDS
from winnow.models.samples import Samples
from winnow.schemas.durations import DAY
from winnow.schemas.series import Series
from winnow.steps.history import read_history, read_span
from winnow.steps.retained import policy_of, read_retained, untrained_days
from winnow.steps.tasks import Pool
from winnow.store.store import Store
from winnow.timeline.history import History


class PoolSamples(NamedTuple):
    """A pool's retained rows that have what the models need."""

    samples: Samples
    needs: tuple[str, ...]
    """The names of those needs."""
    profiles: list[Profile]
    """What the guard learnt of each member."""


def series_samples(
    store: Store, series: Series, product: Product, as_of: int, member: int = 0
) -> tuple[Samples, History, Profile]:
    """The labelled rows of a training's history, and of the rare days from before it."""
    kind = KINDS[series.kind]
    read = read_history(store, series, as_of, kind.memory, product.horizon(series) + DAY)
    history, profile = study(read, product)
    pieces = [_labelled(history, product, member)]
    for day in sorted({*read_retained(store, series).rare, *policy_of(store, series).pinned}):
        first, end = history.grid.at([day, day + 1]).tolist()
        if end <= as_of - kind.memory:
            then = read_span(store, series, first - kind.lookback, end + DAY, as_of)
            then = restated(screen_inputs(then, profile.inputs).sound, profile.levels)
            samples = _labelled(then, product, member)
            pieces.append(samples.take(samples.day == day))
    return Samples.pooled(pieces), history, profile


def pool_samples(store: Store, pool: Pool, product: Product, as_of: int) -> PoolSamples:
    """The rows of all the members, without the days and features that were pruned."""
    unused = set.intersection(*(read_retained(store, one).dropped_features for one in pool.members))
    members, profiles = [], []
    for number, series in enumerate(pool.members):
        samples, _, profile = series_samples(store, series, product, as_of, number)
        members.append(samples.take(~np.isin(samples.day, untrained_days(store, series))))
        profile.unused = sorted({feature.partition(".")[2] for feature in unused})
        profiles.append(profile)
    samples = Samples.pooled(members)
    samples = samples.with_features([name for name in samples.names if name not in unused])
    needs = KINDS[pool.members[0].kind].needs(samples)[1] if len(samples) else ()
    return PoolSamples(samples.take(~samples.lacking(needs)), needs, profiles)


def _labelled(history: History, product: Product, member: int) -> Samples:
    kind = KINDS[history.series.kind]
    samples = kind.samples(history, product.past_targets(history), member)
    known = np.isfinite(samples.target) & (samples.issued <= history.as_of)
    return samples.take(known & ~kind.shut_down(samples))
