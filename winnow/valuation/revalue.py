"""Put a money value on each of a series' training days, and prune those that hurt."""

from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from winnow.forecaster.outcome import Job, Outcome
from winnow.forecaster.state import Key, State
from winnow.forecaster.state.retained import Retained, policy_of, retained_of, untrained_days
from winnow.forecaster.streams import own_stream
from winnow.forecaster.training_rows import series_samples
from winnow.kinds.registry import kind_of
from winnow.models.samples import Samples
from winnow.schemas.errors import UserError
from winnow.schemas.outputs import DayValue, FeatureValue, InputValue, Valuation, message_id, moment
from winnow.schemas.series import Series
from winnow.timeline.grid import Grid
from winnow.timeline.history import History
from winnow.timeline.source import FactSource
from winnow.valuation.retention import MIN_DAYS, Review, review
from winnow.valuation.shapley import Budget

_RARE_DAYS_REMEMBERED = 30


def revalue(
    facts: FactSource, state: State, series: Series, at: int, seed: int, afresh: bool
) -> Outcome | Job:
    """New days join the retained ones. Pruned days are valued again too, so they can come back.

    It is `afresh` after backfill or a change of settings. Otherwise it needs a new reading.
    """
    kind, last = kind_of(series), retained_of(state, series)
    newest = facts.last_arrival([own_stream(series)], at)
    if newest is None or (last.at is not None and newest <= last.at and not afresh):
        return Outcome()
    samples, history = samples_to_value(facts, state, series, at)
    if len(np.unique(samples.day)) < MIN_DAYS:
        return Outcome()
    unvalued = unvalued_days(history, samples)
    if last.at is None or afresh:
        old = facts.outline(own_stream(series), at - kind.schedule.memory, at)
        days = np.setdiff1d(history.grid.day(old), samples.day)
        unvalued = dict.fromkeys(days.tolist(), "too_old") | unvalued

    def finish(results: list[Any]) -> Outcome:
        message = valuation_message(series, at, results[0], unvalued)
        return Outcome([message], {Key(Retained, series.name): _decided(at, results[0], last)})

    return Job([_review_of(state, series, samples, seed)], finish)


def review_now(
    facts: FactSource, state: State, series: Series, as_of: int, budget: Budget, seed: int
) -> tuple[Samples, Review, dict[int, str]]:
    """A review that changes nothing, with its rows and the `unvalued_days`.

    Raises UserError for a series that cannot be valued.
    """
    kind = kind_of(series)
    if kind.retention is None:
        raise UserError(f"{series.name}: the days of a {kind.name} series are not valued.")
    samples, history = samples_to_value(facts, state, series, as_of)
    if (days := len(np.unique(samples.day))) < MIN_DAYS:
        raise UserError(
            f"{series.name} has {days} days with both readings and drivers, and {MIN_DAYS} are "
            "needed."
        )
    found = _review_of(state, series, samples, seed)(budget)
    return samples, found, unvalued_days(history, samples)


def _review_of(state: State, series: Series, samples: Samples, seed: int) -> partial[Review]:
    """A call that may be made in another process."""
    kind, is_pruning = kind_of(series), bool(retained_of(state, series).pruned)
    assert kind.retention is not None
    terms = main_source(series), kind.measure.tariff(series), policy_of(state, series)
    return partial(review, kind.retention, samples, *terms, is_pruning, seed)


def as_in_force(found: Review, state: State, series: Series) -> Review:
    """With the days and inputs that are really left out, in place of those that it would leave."""
    last, policy = retained_of(state, series), policy_of(state, series)
    reasons = dict.fromkeys(untrained_days(state, series), "max_days")
    reasons |= dict.fromkeys(last.pruned - policy.pinned, "low_value")
    reasons |= dict.fromkeys(policy.dropped, "dropped")
    unread = {name for name, own in found.features.items() if last.dropped_features & set(own)}
    return replace(
        found, reasons=list(map(reasons.get, found.days.tolist())), dropped_inputs=unread
    )


def samples_to_value(
    facts: FactSource, state: State, series: Series, as_of: int
) -> tuple[Samples, History]:
    """Each reading once, as its main product's nearest gate saw it."""
    kind = kind_of(series)
    product = kind.schedule.main_product
    samples, history, _ = series_samples(facts, state, series, product, as_of, with_pruned=True)
    samples = replace(samples, histories=None).take(samples.lead == 0)
    return samples.take(~samples.lacking(kind.needs(samples)[1])), history


def main_source(series: Series) -> str:
    """The source whose drivers have no prefix."""
    return series.sources[0] if series.sources else series.name


def unvalued_days(history: History, samples: Samples) -> dict[int, str]:
    """Days with readings but no rows, and why."""
    sound = set(history.grid.day(history.readings.time).tolist())
    days = np.setdiff1d(history.grid.day(history.facts.time), samples.day).tolist()
    return {day: "no_inputs" if day in sound else "quality" for day in days}


def _decided(at: int, found: Review, last: Retained) -> Retained:
    reasons = dict(zip(found.days.tolist(), found.reasons, strict=True))
    pruned = {day for day, reason in reasons.items() if reason == "low_value"}
    rare = [day for day in found.days[found.rare].tolist() if reasons[day] is None]
    return Retained(
        at=at,
        kept=sum(reason is None for reason in reasons.values()),
        pruned=pruned,
        last_prune=pruned - last.pruned or last.last_prune,
        surplus={day for day, reason in reasons.items() if reason == "max_days"},
        rare=rare[-_RARE_DAYS_REMEMBERED:],
        dropped_features={name for one in found.dropped_inputs for name in found.features[one]},
    )


def valuation_message(
    series: Series, due: int, found: Review, unvalued: dict[int, str]
) -> Valuation:
    """`unvalued` has the days that took no part, and why."""
    grid, dropped = Grid.of(series), found.dropped_inputs
    days = [
        DayValue(start=moment(start), value=None, error=None, kept=False, reason=reason)
        for start, reason in zip(grid.at(list(unvalued)), unvalued.values(), strict=True)
    ]
    figures = found.values.round(4), found.errors.round(4), found.reasons, found.causes
    days += [
        DayValue(
            start=moment(start), value=value, error=error, kept=not why, reason=why, cause=cause
        )
        for start, value, error, why, cause in zip(grid.at(found.days), *figures, strict=True)
    ]
    return Valuation(
        id=message_id("valuation", series.name, due),
        series=series.name,
        issued_at=moment(due),
        unit=kind_of(series).measure.cost_unit(series),
        samples=sorted(days, key=lambda day: day.start),
        features=[FeatureValue(**w._asdict(), kept=w.name not in dropped) for w in found.inputs],
        sources=[InputValue(**worth._asdict()) for worth in found.sources],
        saving=found.saving,
    )
