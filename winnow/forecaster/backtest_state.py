"""What a training keeps of its backtest."""

from functools import cache

import numpy as np

from winnow.forecaster import backtest
from winnow.forecaster.distribution import Ensemble
from winnow.forecaster.guard.profile import Profile
from winnow.forecaster.outside import mixing
from winnow.forecaster.pool import Pool
from winnow.forecaster.record import Record
from winnow.forecaster.sharing import hindcast_of
from winnow.forecaster.state import Key, State, Value
from winnow.forecaster.state.outside import BacktestMixRecord
from winnow.forecaster.state.records import BacktestRecord
from winnow.forecaster.state.shared import Hindcast
from winnow.kinds.candidates import naive_competes
from winnow.models.model import LEVELS
from winnow.models.samples import Samples
from winnow.timeline.arrays import Floats


def joined_folds(folds: list[Samples], trials: list[Floats | None]) -> tuple[Samples, Floats]:
    """All the folds' rows, and each model's quantiles for them, (models, n, len(LEVELS)).

    `trials` has each model's for each fold in turn, and None where it failed.
    """
    tested, models = Samples.pooled(folds), len(trials) // len(folds)
    quantiles = np.full((models, len(tested), len(LEVELS)), np.nan)
    fold = np.repeat(range(len(folds)), [len(rows) for rows in folds])
    for number, made in enumerate(trials):
        if made is not None:
            quantiles[number % models, fold == number // models] = made
    return tested, quantiles


def hindcasts(
    records: State, pool: Pool, product: str, tested: Samples, quantiles: Floats
) -> dict[Key, Value]:
    """The backtest's forecasts of each member that another series reads."""
    learnt: dict[Key, Value] = {}
    for number, series in enumerate(pool.members):
        if series.links.uses - {"advice"}:
            rows = (tested.member == number) & np.isfinite(quantiles[0]).all(axis=1)
            own, record = tested.take(rows), BacktestRecord.read(records, series, product)
            blend = Ensemble.of(quantiles[:, rows], own.lead, record, naive_competes(series))
            learnt[Hindcast.key(series.name, product)] = hindcast_of(series, own, blend)
    return learnt


def backtest_records(
    pool: Pool,
    product: str,
    profiles: list[Profile],
    tested: Samples,
    quantiles: Floats,
    supplied: Floats | None,
) -> dict[Key, Value]:
    """Each member's record of errors and, where it has a supplied forecast, that of the mix."""

    @cache
    def record_of(member: int | None) -> Record:
        rows = np.ones(len(tested), bool) if member is None else tested.member == member
        return backtest.seed_record(pool.kind, tested.take(rows), quantiles[:, rows])

    learnt: dict[Key, Value] = {}
    for number, series in enumerate(pool.members):
        record = record_of(None if pool.kind.calibration.whole_pool else number)
        learnt[Key(BacktestRecord, series.name, product)] = BacktestRecord.of(
            series, product, record
        )
        if supplied is None:
            continue
        rows = (tested.member == number) & np.isfinite(quantiles[0]).all(axis=1)
        if np.isfinite(supplied[rows]).any():
            own = Ensemble.of(quantiles[:, rows], tested.lead[rows], record).at(LEVELS)
            mix = mixing.backtest_record(pool.kind, tested.take(rows), own, supplied[rows])
            learnt[Key(BacktestMixRecord, series.name, product)] = BacktestMixRecord(
                arrays=vars(mix), supplier=profiles[number].supplier
            )
    return learnt
