"""The revalue step: put a money value on each training day, and prune those that hurt."""

from functools import partial
from typing import Any

import numpy as np

from winnow.models.kind import PrunedKind
from winnow.models.losses import Tariff
from winnow.schemas.outputs import DayValue, FeatureValue, Valuation, message_id, moment
from winnow.steps import learnt
from winnow.steps.history import labelled_samples, training_history
from winnow.steps.tasks import Job, Step, own_stream
from winnow.store.documents import Document
from winnow.store.store import Outcome, Store
from winnow.timeline.grid import Grid
from winnow.valuation.retention import MIN_DAYS, Review, review


def revalue(store: Store, step: Step) -> Outcome | Job:
    """Value every day again, pruned ones too, so that a day can come back."""
    series, kind = step.task.series, step.task.kind
    assert isinstance(kind, PrunedKind)
    name = learnt.retention_name(series)
    last = store.documents.header(name)
    newest = store.facts.last_arrival([own_stream(series)], step.due)
    if newest is None or (last and newest <= last["at"] and step.seen == last["seen"]):
        return Outcome()
    history = training_history(store, series, step.task.product, step.due)
    samples = labelled_samples(history, step.task.product)
    samples = samples.take(samples.lead == 0)
    samples = samples.take(~samples.lacking(kind.needs(samples)[1]))
    if len(np.unique(samples.day)) < MIN_DAYS:
        return Outcome()
    unit, per_interval = kind.loss_unit(series)
    tariff = Tariff.of(series.money, per_interval)

    def finish(results: list[Any]) -> Outcome:
        found: Review = results[0]
        message = _message(step, found, series.money.currency if series.money else unit)
        header = {"at": step.due, "seen": step.seen, "pruned": found.days[~found.kept].tolist()}
        return Outcome([message], {name: Document(header, {})})

    return Job([partial(review, kind, samples, tariff, step.seed)], finish)


def _message(step: Step, found: Review, unit: str) -> Valuation:
    series = step.task.series
    days = zip(Grid.of(series).at(found.days), found.values, found.errors, found.kept, strict=True)
    return Valuation(
        id=message_id("valuation", series.name, step.due),
        series=series.name,
        issued_at=moment(step.due),
        unit=unit,
        samples=[
            DayValue(start=moment(start), value=round(value, 4), error=round(error, 4), kept=kept)
            for start, value, error, kept in days
        ],
        features=[
            FeatureValue(name=name, value=round(value, 4)) for name, value in found.features.items()
        ],
        saving=found.saving,
    )
