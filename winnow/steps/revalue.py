"""The revalue step: put a money value on each training day, and prune those that hurt."""

from functools import partial
from typing import Any

import numpy as np

from winnow.kinds.pruned_kind import PrunedKind
from winnow.kinds.registry import KINDS
from winnow.models.losses import Tariff
from winnow.models.samples import Samples
from winnow.schemas.outputs import DayValue, FeatureValue, InputValue, Valuation, message_id, moment
from winnow.schemas.series import Series
from winnow.steps.retained import Retained, policy_of, read_retained, retained_name
from winnow.steps.samples import series_samples
from winnow.steps.tasks import Job, Step, own_stream
from winnow.store.documents import Document
from winnow.store.store import Outcome, Store
from winnow.timeline.grid import Grid
from winnow.timeline.history import History
from winnow.valuation.retention import MIN_DAYS, Review, review

_RARE_DAYS_REMEMBERED = 30


def revalue(store: Store, step: Step) -> Outcome | Job:
    """New days join the retained ones. Pruned days are valued again too, so they can come back."""
    series, kind = step.task.series, step.task.kind
    assert isinstance(kind, PrunedKind)
    last = read_retained(store, series)
    newest = store.facts.last_arrival([own_stream(series)], step.due)
    if newest is None or (last.at is not None and newest <= last.at and step.seen == last.seen):
        return Outcome()
    samples, history = samples_to_value(store, series, kind, step.due)
    if len(np.unique(samples.day)) < MIN_DAYS:
        return Outcome()
    unvalued = unvalued_days(history, samples)
    if last.at is None or step.seen != last.seen:
        old = store.facts.outline(own_stream(series), step.due - kind.memory, step.due)
        days = np.setdiff1d(history.grid.day(old), samples.day)
        unvalued = dict.fromkeys(days.tolist(), "too_old") | unvalued

    def finish(results: list[Any]) -> Outcome:
        state = _decided(step, results[0], last).model_dump(mode="json")
        message = valuation_message(series, step.due, results[0], unvalued)
        return Outcome([message], {retained_name(series.name): Document(state, {})})

    arguments = samples, main_source(series), tariff_of(series, kind), policy_of(store, series)
    return Job([partial(review, kind, *arguments, step.seed)], finish)


def samples_to_value(
    store: Store, series: Series, kind: PrunedKind, as_of: int
) -> tuple[Samples, History]:
    """Each reading once, as its main product's nearest gate saw it."""
    samples, history, _ = series_samples(store, series, kind.main_product(series), as_of)
    samples = samples.take(samples.lead == 0)
    return samples.take(~samples.lacking(kind.needs(samples)[1])), history


def main_source(series: Series) -> str:
    """The source whose drivers have no prefix."""
    return series.sources[0] if series.sources else series.name


def tariff_of(series: Series, kind: PrunedKind) -> Tariff:
    """The cost of one unit of error over one interval."""
    return Tariff.of(series.money, kind.loss_unit(series)[1])


def unvalued_days(history: History, samples: Samples) -> dict[int, str]:
    """Days with readings but no rows, and why."""
    sound = set(history.grid.day(history.readings.time).tolist())
    days = np.setdiff1d(history.grid.day(history.facts.time), samples.day).tolist()
    return {day: "no_inputs" if day in sound else "quality" for day in days}


def _decided(step: Step, found: Review, last: Retained) -> Retained:
    reasons = dict(zip(found.days.tolist(), found.reasons, strict=True))
    pruned = {day for day, reason in reasons.items() if reason == "low_value"}
    rare = [day for day in found.days[found.rare].tolist() if reasons[day] is None]
    return Retained(
        at=step.due,
        seen=step.seen,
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
        unit=KINDS[series.kind].cost_unit(series),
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
