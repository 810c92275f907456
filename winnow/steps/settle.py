"""The settle step: score forecasts, and learn from how each model did."""

from collections import defaultdict

import numpy as np

from winnow.forecaster.record import Record
from winnow.kinds.products import Product
from winnow.kinds.registry import KINDS
from winnow.models.samples import Targets
from winnow.schemas.durations import DAY
from winnow.schemas.series import Series
from winnow.steps import learnt
from winnow.steps.history import read_truth
from winnow.steps.score import score
from winnow.steps.tasks import Step, own_stream
from winnow.steps.totals import with_scores
from winnow.store.documents import Document
from winnow.store.store import OpenForecast, Outcome, Store
from winnow.timeline.grid import Grid
from winnow.timeline.history import History

_WAIT_FOR_GAPS = DAY
_NEVER = np.iinfo(np.int64).max // 2


def settle(store: Store, step: Step) -> Outcome:
    """Score each forecast whose truth is now in."""
    series = step.task.series
    ripe = [f for f, due in settlement_times(store, series).items() if due <= step.due]
    if not ripe:
        return Outcome()
    first, last = min(f.first_start for f in ripe), max(f.last_start for f in ripe)
    truth = read_truth(store, series, first, int(Grid.of(series).shift(last, 1)), step.due)
    outcome, records = Outcome(closed=[forecast.id for forecast in ripe]), defaultdict(list)
    bases, scores = store.bases(outcome.closed), []
    for forecast in ripe:
        if basis := bases.get(forecast.id):
            if scored := score(truth, forecast, basis):
                scores.append(scored)
            # A revision knew more than a gate does, so it would make the bands too narrow.
            models = learnt.model_names(series, forecast.product)
            if basis.header["models"] == models and not basis.header["revision"]:
                records[forecast.product].append(_record(truth, basis))
    outcome.messages += scores
    at_the_gate = [s for s in scores if s.product == step.task.product.name and not s.revision]
    outcome.documents |= with_scores(store, series, at_the_gate)
    for product, new in records.items():
        record = Record.joined([learnt.read_record(store, "settled", series, product), *new])
        name = learnt.record_name("settled", series, product)
        outcome.documents[name] = learnt.record_document(series, product, record)
    return outcome


def settlement_times(store: Store, series: Series) -> dict[OpenForecast, int]:
    """When each open forecast's truth is in.

    That is when its last missing reading arrives or, where some never do, a day after the feed
    has moved past it. A feed that has died is waited for as its product says, or two periods.
    """
    forecasts, grid, kind = store.unsettled(series.name), Grid.of(series), KINDS[series.kind]
    if not forecasts:
        return {}
    usual = max(Product.patience, 2 * grid.step)
    patience = {p.name: max(p.patience, 2 * grid.step) for p in kind.products(series)}
    first, last = min(f.first_start for f in forecasts), max(f.last_start for f in forecasts)
    track = store.facts.read(own_stream(series), first, last + usual).track(kind.field).first()
    starts, opens = np.unique(grid.floor(track.time), return_index=True)
    arrived = np.maximum.reduceat(track.available_at, opens)
    any_since = np.r_[np.minimum.accumulate(arrived[::-1])[::-1], _NEVER]
    times = {}
    for forecast in forecasts:
        since, until = np.searchsorted(starts, [forecast.first_start, forecast.last_start + 1])
        given_up = forecast.last_start + grid.step + patience.get(forecast.product, usual)
        due = min(any_since[until] + _WAIT_FOR_GAPS, given_up)
        whole = until > since and starts[until - 1] == forecast.last_start
        if whole and series.resolution is not None:
            whole = until - since == len(grid.between(forecast.first_start, starts[until - 1] + 1))
        if whole:
            # A measurement may have begun to arrive, in parts, before its interval is over.
            complete = arrived[since:until].max()
            if not (grid.months or kind.instants) and complete >= forecast.last_start:
                complete = max(complete, forecast.last_start + grid.step)
            due = min(due, complete)
        times[forecast] = max(int(due), forecast.issued_at)
    return times


def _record(truth: History, basis: Document) -> Record:
    arrays, kind = basis.arrays, KINDS[truth.series.kind]
    actual = truth.readings.at(arrays["start"], truth.as_of)
    # An outage that was announced only after the gate is no error of the models.
    targets = Targets(*(arrays[name] for name in ("issued", "start", "end", "lead")))
    rescaled = ~np.isclose(kind.scale(truth, targets), arrays["scale"]) & (len(truth.notices) > 0)
    rows, bounds = np.isfinite(actual) & ~arrays["fallback"] & ~rescaled, kind.bounds
    return Record.observed(
        arrays["day"][rows],
        arrays["lead"][rows],
        arrays["quantiles"][:, rows],
        arrays["blend"][rows],
        (actual / arrays["scale"])[rows].clip(*bounds),
        bounds,
        basis.header["correction"],
        arrays["scale"][rows],
    )
