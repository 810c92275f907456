"""Put a money value on each of a series' training days, and prune those that hurt."""

from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from winnow.forecaster.outcome import Job, Outcome
from winnow.forecaster.state import Key, State
from winnow.forecaster.state.retained import Retained, policy_of, retained_of
from winnow.forecaster.streams import own_stream
from winnow.forecaster.training_rows import series_samples
from winnow.kinds.registry import KINDS
from winnow.models.samples import Samples
from winnow.schemas.outputs import DayValue, FeatureValue, InputValue, Valuation, message_id, moment
from winnow.schemas.series import Series
from winnow.timeline.grid import Grid
from winnow.timeline.history import History
from winnow.timeline.source import FactSource
from winnow.valuation.retention import MIN_DAYS, Review, review

_RARE_DAYS_REMEMBERED = 30


def revalue(
    facts: FactSource, state: State, series: Series, at: int, seed: int, afresh: bool
) -> Outcome | Job:
    """New days join the retained ones. Pruned days are valued again too, so they can come back.

    It is `afresh` after backfill or a change of settings. Otherwise it needs a new reading.
    """
    kind, last = KINDS[series.kind], retained_of(state, series)
    assert kind.retention is not None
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

    terms = main_source(series), kind.measure.tariff(series), policy_of(state, series)
    return Job([partial(review, kind.retention, samples, *terms, seed)], finish)


def samples_to_value(
    facts: FactSource, state: State, series: Series, as_of: int
) -> tuple[Samples, History]:
    """Each reading once, as its main product's nearest gate saw it."""
    kind = KINDS[series.kind]
    samples, history, _ = series_samples(facts, state, series, kind.schedule.main_product, as_of)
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
        dropped_features={name for one in found.dropped_inputs for name in one.features},
    )


def valuation_message(
    series: Series, due: int, found: Review, unvalued: dict[int, str]
) -> Valuation:
    """A day that is shut out for its quality gets the lowest value, and one never tried gets 0."""
    lowest = min(float(found.values.min()), 0.0) - 0.001
    days = {
        day: (lowest if reason == "quality" else 0.0, 0.0, reason)
        for day, reason in unvalued.items()
    } | dict(
        zip(
            found.days.tolist(),
            zip(found.values, found.errors, found.reasons, strict=True),
            strict=True,
        )
    )
    starts, dropped = Grid.of(series).at(sorted(days)), {one.name for one in found.dropped_inputs}
    return Valuation(
        id=message_id("valuation", series.name, due),
        series=series.name,
        issued_at=moment(due),
        unit=KINDS[series.kind].measure.cost_unit(series),
        samples=[
            DayValue(
                start=moment(start),
                value=round(value, 4),
                error=round(error, 4),
                kept=not reason,
                reason=reason,
            )
            for start, (_, (value, error, reason)) in zip(starts, sorted(days.items()), strict=True)
        ],
        features=[FeatureValue(**w._asdict(), kept=w.name not in dropped) for w in found.inputs],
        sources=[InputValue(**worth._asdict()) for worth in found.sources],
        saving=found.saving,
    )
