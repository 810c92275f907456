"""Predict: from facts and learnt state to forecasts, for many series and issue times at once."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
from typing import NamedTuple

import numpy as np

from winnow.forecaster.distribution import distribution_of
from winnow.forecaster.failures import ModelFailures
from winnow.forecaster.guard.forecasting import Guarded, guard
from winnow.forecaster.guard.profile import study
from winnow.forecaster.history import spans_read
from winnow.forecaster.inputs import read_with_inputs
from winnow.forecaster.message import Prediction, Request, prediction_of
from winnow.forecaster.outside.mixing import with_outside
from winnow.forecaster.plans import planned
from winnow.forecaster.pool import Pool
from winnow.forecaster.silence import silence
from winnow.forecaster.state import State
from winnow.forecaster.state.fits import profile_of, trained_model
from winnow.forecaster.state.records import Feedback, record_in_use
from winnow.kinds.candidates import candidates
from winnow.kinds.parts.products import Product
from winnow.kinds.registry import kind_of
from winnow.models.model import LEVELS
from winnow.models.samples import Samples
from winnow.models.trained import Trained
from winnow.schemas.durations import DAY
from winnow.timeline.arrays import Floats
from winnow.timeline.facts import Stream
from winnow.timeline.source import FactSource

_LAST_NEWS_WITHIN = DAY
"""`silence` reads back from a feed's last news, and not from the issue time."""


class _Case(NamedTuple):
    """A request with its guarded history, and its rows: each target once for each scenario."""

    request: Request
    guarded: Guarded
    rows: Samples


def predict(
    facts: FactSource, state: State, pool: Pool, product: Product, requests: Sequence[Request]
) -> list[Prediction]:
    """A forecast for each request that has anything left to forecast, in their order.

    Each reads only the facts that were known at its own issue time. No two may be for one
    series and time. A model is called on the rows of them all, and one by one only if that fails.
    """
    cases = [case for one in requests if (case := _guarded(facts, state, pool, product, one))]
    if not cases:
        return []
    failures = ModelFailures()
    models = [
        failures.guarded(model.name, partial(trained_model, state, pool, product.name, model))
        for model in candidates(pool.members[0], product.name)
    ]
    predictions = []
    for (request, guarded, rows), own, failed in _asked(models, pool, cases, failures):
        feedback = state.find(Feedback, request.series.name)
        distribution = distribution_of(guarded, rows, own, feedback.correction if feedback else 0.0)
        distribution = with_outside(distribution, state, guarded, pool, product)
        if pool.kind.follows_plans:
            terms = guarded.history, guarded.doubted, guarded.profile.responses
            plans = planned(*terms, distribution.samples, distribution.at([0.5])[:, 0])
            distribution = replace(distribution, planned=plans)
        silent = None if request.ingest_behind else silence(facts, request.series, request.at)
        failed = ModelFailures(failed.by_model | guarded.profile.failed_models)
        predictions.append(
            prediction_of(request, product, guarded, distribution, models, failed, silent)
        )
    return predictions


def spans_needed(product: Product, request: Request) -> dict[Stream, tuple[int, int]]:
    """The facts that `predict` reads for a request on most days, so that they can be fetched."""
    first, end = _window(product, request)
    return spans_read(product.as_read(request.series), first - _LAST_NEWS_WITHIN, end)


def _window(product: Product, request: Request) -> tuple[int, int]:
    """The times that a forecast reads about."""
    series, at, stride = request.series, request.at, product.window_stride
    back = max(kind_of(series).schedule.lookback, product.lookback)
    first, last = at - back, at + product.horizon(series) - 1
    return first - first % stride, last - last % stride + stride


def _guarded(
    facts: FactSource, state: State, pool: Pool, product: Product, request: Request
) -> _Case | None:
    """Read the history, hold it against what the models were trained on, and make its rows."""
    series, at = product.as_read(request.series), request.at
    first, end = _window(product, request)
    history = read_with_inputs(facts, state, series, first, end, at)
    targets = request.targets or product.targets(history)
    if not request.is_worth_making(targets):
        return None
    guarded = guard(
        history,
        targets,
        profile_of(state, series, product.name) or study(history, product)[1],
        record_in_use(state, series, product.name),
        read_since=partial(read_with_inputs, facts, state, series, end=end, as_of=at),
    )
    scenario = np.arange(guarded.scenarios + 1).repeat(len(targets.start))
    repeated = targets.take(np.arange(len(scenario)) % len(targets.start))
    repeated = replace(repeated, issued=repeated.issued + scenario)
    rows = pool.kind.samples(guarded.history, repeated, pool.numbers[series.name], product)
    return _Case(request, guarded, rows)


def _asked(
    models: list[Trained | None], pool: Pool, cases: list[_Case], unloaded: ModelFailures
) -> Iterator[tuple[_Case, Floats, ModelFailures]]:
    """Each case with its `_quantiles`, and the models that failed on it."""
    rows = replace(Samples.pooled([case.rows for case in cases]), series=pool.members[0])
    quantiles = _quantiles(models, rows, failures := ModelFailures(dict(unloaded.by_model)))
    if len(cases) > 1 and failures != unloaded:  # It may have been only one series' rows.
        for case in cases:
            yield from _asked(models, pool, [case], unloaded)
        return
    ends = np.cumsum([len(case.rows) for case in cases])
    for case, end in zip(cases, ends, strict=True):
        yield case, quantiles[:, end - len(case.rows) : end], failures


def _quantiles(models: list[Trained | None], rows: Samples, failures: ModelFailures) -> Floats:
    """Each model's, (models, n, levels); NaN for one that is untrained or fails."""
    naive, *others = models
    assert naive is not None, "the naive model needs no training"
    made = [m and failures.guarded(m.model.name, partial(m.predict, rows)) for m in others]
    absent = np.full((len(rows), len(LEVELS)), np.nan)
    return np.array([naive.predict(rows), *(absent if one is None else one for one in made)])
