"""What a portfolio learns: at first from its members' backtests, and then from each result."""

from collections.abc import Mapping

import numpy as np

from winnow.forecaster.outcome import OpenForecast, Outcome, SentFigures
from winnow.forecaster.portfolio.comovement import joined, observed
from winnow.forecaster.record import Record
from winnow.forecaster.state import Key, State, Value
from winnow.forecaster.state.portfolio import BacktestComovement, SettledComovement, TotalRecord
from winnow.forecaster.state.shared import Hindcast
from winnow.kinds.parts.products import Intraday
from winnow.schemas.durations import DAY
from winnow.schemas.series import Series
from winnow.timeline.arrays import Floats, Ints, first_known, mean_known
from winnow.timeline.grid import Grid
from winnow.timeline.history import History
from winnow.timeline.intervals import on_intervals

_UNBOUNDED = -np.inf, np.inf


def from_backtests(state: State, series: Series, product: str) -> Outcome:
    """How the members' errors moved together there, and the total's hindcast if that is read."""
    grid, names = Grid.of(series), list(series.shares)
    own = [Hindcast.of(state, name, product) for name in names]
    if not (found := [one for one in own if one and len(one.start)]):
        return Outcome()
    starts = np.unique(grid.floor(np.concatenate([one.start for one in found])))
    issued, value, error, spread = np.stack([_means(one, starts, grid) for one in own], axis=1)
    errors = error / np.where(spread > 0, spread, np.nan)
    days = len(np.unique(grid.day(starts)))
    learnt: dict[Key, Value] = {
        Key(BacktestComovement, series.name, product): observed(
            BacktestComovement, names, errors, days
        )
    }
    if series.links.uses & {"member", "input"}:
        weights = np.array(list(series.shares.values()))
        learnt[Hindcast.key(series.name, product)] = Hindcast(
            issued=np.nanmax(issued, axis=0).astype(np.int64),
            start=starts,
            value=weights @ value,
            error=weights @ first_known(error, 0.0),
            spread=abs(weights) @ first_known(spread, 0.0),
        )
    return Outcome(state=learnt)


def from_results(
    state: State, truth: History, forecasts: Mapping[OpenForecast, SentFigures]
) -> dict[Key, Value]:
    """The comovement and the record of each product, with these forecasts' errors in them."""
    series, grid, learnt = truth.series, truth.grid, State(state)
    table = np.array(truth.members).T
    for forecast, sent in forecasts.items():
        actual = truth.delivered.at(sent.start, truth.as_of)
        # A revision knew more than a gate does, so it would make the bands too narrow.
        if sent.revision or np.isnan(actual).all():
            continue
        assert sent.centres is not None and sent.spreads is not None
        place = series.name, forecast.product
        each = on_intervals(truth.delivered.time, table, grid, sent.start, grid).T
        errors = (each - sent.centres) / np.where(sent.spreads > 0, sent.spreads, np.nan)
        worth = grid.step / DAY if forecast.product == Intraday.name else 1.0
        new = observed(SettledComovement, list(series.shares), errors, worth)
        learnt[Key(SettledComovement, *place)] = joined(learnt.find(SettledComovement, *place), new)
        rows = np.isfinite(actual) & ~sent.fallback
        blend = sent.blend[rows]
        record = Record.observed(
            sent.day[rows], sent.lead[rows], blend[None], blend, actual[rows], _UNBOUNDED
        )
        record = Record.joined([TotalRecord.read(learnt, *place), record])
        learnt[Key(TotalRecord, *place)] = TotalRecord(arrays=vars(record))
    return {key: value for key, value in learnt.items() if state.get(key) is not value}


def _means(hindcast: Hindcast | None, starts: Ints, grid: Grid) -> Floats:
    """Its issue time, value, error and spread in each of the portfolio's intervals, (4, n).

    Where it forecast an interval several times, the first counts.
    """
    means = np.full((4, len(starts)), np.nan)
    if hindcast is not None:
        own = hindcast.take(np.unique(hindcast.start, return_index=True)[1])
        row = starts.searchsorted(grid.floor(own.start))
        place = np.arange(len(row)) - row.searchsorted(row)
        table = np.full((4, len(starts), place.max(initial=0) + 1), np.nan)
        table[:, row, place] = own.issued, own.value, own.error, own.spread
        means = mean_known(table)
    return means
