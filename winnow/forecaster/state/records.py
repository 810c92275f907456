"""How a series' forecasts have done: its records of errors, and the last correction."""

from dataclasses import replace
from typing import Self

import numpy as np
from scipy.special import ndtr

from winnow.forecaster.calibration import MARKS
from winnow.forecaster.record import Record
from winnow.forecaster.state.outside import Age
from winnow.forecaster.state.retained import pruned_days
from winnow.forecaster.state.values import Array, State, Value
from winnow.kinds.candidates import candidates, names_of
from winnow.kinds.registry import kind_of
from winnow.schemas.series import Series
from winnow.timeline.arrays import is_among

_DAYS_TO_PROVE_A_BIAS = 90


class _StoredRecord(Value):
    models: list[str]
    """The candidates, in the order in which the record holds them."""
    arrays: dict[str, Array]

    @classmethod
    def of(cls, series: Series, product: str, record: Record) -> Self:
        """A record of the series' present candidates."""
        return cls(models=names_of(candidates(series, product)), arrays=vars(record))

    @classmethod
    def read(cls, state: State, series: Series, product: str) -> Record:
        """The stored record. One that was kept for other candidates says nothing of these."""
        models = names_of(candidates(series, product))
        found = state.find(cls, series.name, product)
        if found is None or found.models != models:
            return Record.empty(len(models))
        return Record(**found.arrays)


class BacktestRecord(_StoredRecord):
    """The errors in a training's backtest."""

    stored_as = "backtest"


class SettledRecord(_StoredRecord):
    """The errors of the forecasts that were really made."""

    stored_as = "settled"


def whole_record(state: State, series: Series, product: str) -> Record:
    """Past forecast errors: the backtest's, and after it those of the settled forecasts."""
    backtest = BacktestRecord.read(state, series, product)
    settled = SettledRecord.read(state, series, product)
    if len(backtest.day):
        settled = settled.take(settled.day > backtest.day[-1])
    return Record.joined([backtest, settled])


def record_in_use(state: State, series: Series, product: str) -> Record:
    """Past forecast errors, leaving out the days that were pruned."""
    record = whole_record(state, series, product)
    if kind_of(series).calibration.whole_pool:
        # A cold year or a boom moves all its months together, and says nothing of the next
        # year's bias. So such a record sets only how wide the bands are.
        record = with_bias(record, 0)
    elif (age := state.find(Age, series.name)) and age.days < _DAYS_TO_PROVE_A_BIAS:
        record = with_proven_bias(record)
    products = kind_of(series).schedule.products(series)
    if any(one.name == product and not one.calibrated for one in products):
        record = replace(record, shares=0 * record.shares + ndtr(MARKS))
    return record.take(~is_among(record.day, pruned_days(state, series)))


def with_proven_bias(record: Record) -> Record:
    """A few weeks' errors tell how wide the bands should be, but lean to one side by chance."""
    days = len(np.unique(record.day))
    return (
        record
        if days >= _DAYS_TO_PROVE_A_BIAS
        else with_bias(record, (days / _DAYS_TO_PROVE_A_BIAS) ** 2)
    )


def with_bias(record: Record, share: float) -> Record:
    """With only this share of how far the readings have lain to one side of the forecasts."""
    even = (record.shares + 1 - record.shares[:, ::-1]) / 2
    return replace(record, shares=even + share * (record.shares - even))


class Feedback(Value):
    """What a market's last result said of the forecast of it."""

    stored_as = "feedback"

    forecast_id: str
    residual: float
    """The result less that forecast, before the forecast's own correction."""
    correction: float
    """What is added to the next forecast, in the series' unit."""
