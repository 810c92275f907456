"""Forecasts of the recent past, made from what came before it, to seed a record."""

from dataclasses import replace
from itertools import pairwise

import numpy as np

from winnow.forecaster import blending
from winnow.forecaster.distribution import Ensemble
from winnow.forecaster.record import Record
from winnow.kinds.candidates import candidates, naive_competes
from winnow.kinds.kind import Kind
from winnow.models.samples import Samples
from winnow.schemas.series import Series
from winnow.timeline.arrays import Floats, Mask

_FOLDS = 2
_MOST_DAYS = 120
_LARGEST_SHARE = 0.4
_EARLIER_SHARES = np.array([0.08, 0.25, 0.55, 1])


def folds(samples: Samples) -> list[tuple[Mask, Mask]]:
    """Rows to train on and rows to forecast. Training ends where the forecasts' days begin."""
    days = np.unique(samples.day)
    tested = days[len(days) - min(_MOST_DAYS, int(_LARGEST_SHARE * len(days))) :]
    return [
        (samples.day < block[0], np.isin(samples.day, block))
        for block in np.array_split(tested, _FOLDS)
        if len(block)
    ]


def earlier_folds(samples: Samples, tested: list[tuple[Mask, Mask]]) -> list[tuple[Mask, Mask]]:
    """The same for the days before those. A series' reader is trained on all of its past."""
    days = np.unique(samples.day[tested[0][0]]) if tested else samples.day[:0]
    edges = np.unique(np.rint(len(days) * _EARLIER_SHARES).astype(int))
    return [
        (samples.day < days[first], np.isin(samples.day, days[first:end]))
        for first, end in pairwise(edges[edges > 0])
    ]


def seed_record(kind: Kind, samples: Samples, quantiles: Floats) -> Record:
    """The record of a series' or a pool's backtest, under the weights that it favours itself."""
    rows = np.isfinite(quantiles[0]).all(axis=1)
    samples, quantiles = samples.take(rows), quantiles[:, rows]
    evidence = len(np.unique(samples.member)) if kind.calibration.counts_each_series else 1
    prior, trust = _prior(kind, samples.series), np.array([kind.calibration.trust])
    record = replace(Record.empty(len(quantiles)), prior=prior)
    for _ in ("losses, which give the weights", "bands, which depend on them"):
        ensemble = Ensemble.of(quantiles, samples.lead, record, naive_competes(samples.series))
        used = ~ensemble.fallback
        kept, blend = samples.take(used), ensemble.blend[used]
        record = Record.observed(
            kept.day,
            kept.lead,
            quantiles[:, used],
            blend,
            kept.target,
            kind.measure.bounds,
            0,
            kept.scale,
        )
        record = replace(record, evidence=record.evidence * evidence, prior=prior, trust=trust)
    return record


def _prior(kind: Kind, series: Series) -> Floats:
    """`Record.prior` by the kind's odds, for the models that compete for its main product."""
    if (odds := kind.calibration.odds) is None:
        return np.empty(0)
    competing = candidates(series, kind.schedule.main_product.name)
    return blending.prior_of(np.array([odds.get(model.name, 1.0) for model in competing]))
