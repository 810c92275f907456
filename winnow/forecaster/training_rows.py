"""The rows that a training or a valuation learns from, once the guard has been over them."""

from collections.abc import Iterable
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from winnow.forecaster.guard.inputs import screen_inputs
from winnow.forecaster.guard.levels import restated
from winnow.forecaster.guard.profile import Profile
from winnow.forecaster.guard.spoiled import learn_spoiled, without_days
from winnow.forecaster.guard.studied import study_once
from winnow.forecaster.inputs import read_with_inputs
from winnow.forecaster.plans import Responses, learn_responses, yearly_growth
from winnow.forecaster.pool import Pool
from winnow.forecaster.state import State
from winnow.forecaster.state.retained import (
    Retained,
    policy_of,
    pruned_days,
    retained_of,
    untrained_days,
)
from winnow.kinds.parts.products import Product
from winnow.kinds.parts.schedule import Schedule
from winnow.kinds.registry import kind_of
from winnow.models.model import LEVELS, Model
from winnow.models.samples import Samples
from winnow.schemas.durations import DAY, EVER
from winnow.schemas.series import Series
from winnow.timeline.arrays import Floats
from winnow.timeline.grid import Grid
from winnow.timeline.history import History
from winnow.timeline.source import FactSource

_SPARE = 100 * DAY
"""The guard estimates an input that has ended from the 90 days before, and a step may be late."""


class PoolSamples(NamedTuple):
    """A pool's retained rows that have what the models need."""

    samples: Samples
    needs: tuple[str, ...]
    """The features that stand for that need."""
    profiles: list[Profile]
    """What the guard learnt of each member."""
    supplied: Floats | None
    """Each row's supplied forecast, (n, levels), as a target is; None where no member has one."""


def series_samples(
    facts: FactSource,
    state: State,
    series: Series,
    product: Product,
    as_of: int,
    member: int = 0,
    with_pruned: bool = False,
) -> tuple[Samples, History, Profile]:
    """The labelled rows of a training's history, and of the rare days from before it."""
    schedule, series = kind_of(series).schedule, product.as_read(series)
    span = as_of - schedule.memory, as_of + product.horizon(series) + DAY
    read = read_with_inputs(facts, state, series, *span, as_of)
    history, profile = study_once(read, product)
    if not with_pruned and len(pruned := pruned_days(state, series)):
        # An intraday forecast reads even a spoiled day, since the next hours go on as the last did.
        level = profile.level if product is schedule.main_product else None
        profile.spoiled = learn_spoiled(history, level, pruned)
        history = without_days(history, pruned)
    pieces = [_labelled(history, product, member)]
    for day in sorted({*retained_of(state, series).rare, *policy_of(state, series).pinned}):
        if history.grid.at(day + 1) <= as_of - schedule.memory:
            span = _span_around(history.grid, schedule, day)
            then = read_with_inputs(facts, state, series, *span, as_of)
            then = screen_inputs(replace(then, site=profile.site), profile.inputs).sound
            then = restated(then, profile.levels)
            samples = _labelled(then, product, member)
            pieces.append(samples.take(samples.day == day))
    return Samples.pooled(pieces), history, profile


def pool_samples(
    facts: FactSource,
    state: State,
    pool: Pool,
    product: Product,
    as_of: int,
    models: Iterable[type[Model]] = (),
) -> PoolSamples:
    """The rows of all the members, without the days and features that were pruned.

    They keep their histories, which are large, only if one of `models` reads them.
    """
    unused = set.intersection(*(retained_of(state, one).dropped_features for one in pool.members))
    members, profiles, supplied, growth = [], [], [], []
    whole = any(model.reads_history for model in models)
    for number, series in enumerate(pool.members):
        samples, history, profile = series_samples(facts, state, series, product, as_of, number)
        samples = samples if whole else replace(samples, histories=None)
        members.append(samples.take(~np.isin(samples.day, untrained_days(state, series))))
        supplied.append(_supplied(profile, history, members[-1]))
        profile.unused = sorted({feature.partition(".")[2] for feature in unused})
        profiles.append(profile)
        if pool.kind.follows_plans and history.indicators:
            growth.append(yearly_growth(history))
    responses = learn_responses(growth) if growth else Responses()
    for profile in profiles:
        profile.responses = responses
    samples = Samples.pooled(members)
    samples = samples.with_features([name for name in samples.names if name not in unused])
    needs = pool.kind.needs(samples)[1] if len(samples) else ()
    kept, has_any = ~samples.lacking(needs), any(profile.supplied for profile in profiles)
    theirs = np.concatenate(supplied)[kept] if has_any else None
    return PoolSamples(samples.take(kept), needs, profiles, theirs)


def _supplied(profile: Profile, history: History, rows: Samples) -> Floats:
    if profile.supplied is None:
        return np.broadcast_to(np.nan, (len(rows), len(LEVELS)))
    return profile.supplied.quantiles(history, rows) / rows.scale[:, None]


def spans_still_read(state: State, series: Series, now: int) -> list[tuple[int, int]]:
    """The times, from each first up to its end, whose facts a later training or review may read."""
    schedule, grid = kind_of(series).schedule, Grid.of(series)
    # Rare days count even while retention is off, since it may be switched on again.
    days = {
        *(state.find(Retained, series.name) or Retained()).rare,
        *policy_of(state, series).pinned,
    }
    old_days = [_span_around(grid, schedule, day) for day in days]
    return [(now - schedule.memory - _SPARE, EVER), *old_days]


def _span_around(grid: Grid, schedule: Schedule, day: int) -> tuple[int, int]:
    """What the rows of one day are made from."""
    first, end = grid.at([day, day + 1]).tolist()
    return first - schedule.lookback, end + DAY


def _labelled(history: History, product: Product, member: int) -> Samples:
    kind = kind_of(history.series)
    targets = product.past_targets(history)
    targets = targets.take(~kind.shutdowns.certain(history, targets.start))
    samples = kind.samples(history, targets, member, product)
    known = np.isfinite(samples.target) & (samples.issued <= history.as_of)
    return samples.take(known & ~kind.shutdowns.happened(samples))
