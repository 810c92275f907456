"""A clearing result corrects the next forecast, and so the next bid."""

from collections.abc import Callable, Iterable

import numpy as np

from winnow.forecaster.history import read_readings
from winnow.forecaster.outcome import Outcome
from winnow.forecaster.state import Key, State
from winnow.forecaster.state.outside import mix_record
from winnow.forecaster.state.records import Feedback, record_in_use
from winnow.kinds.candidates import PRETRAINED_MODEL
from winnow.kinds.registry import kind_of
from winnow.schemas.outputs import Correction, Forecast, message_id, moment
from winnow.schemas.series import Series
from winnow.timeline.grid import Grid
from winnow.timeline.source import FactSource
from winnow.trading import feedback

FORECASTS_SEARCHED = 40
"""A result is looked for among this many of the newest forecasts."""


def correct(
    facts: FactSource,
    state: State,
    series: Series,
    at: int,
    forecasts_until: Callable[[int], Iterable[Forecast]],
) -> Outcome:
    """Compare the newest results with the last forecast of them, before its own correction.

    `forecasts_until` gives the series' forecasts that were issued up to a time, newest first.
    """
    schedule = kind_of(series).schedule
    span = at - schedule.lookback, at + schedule.main_product.horizon(series)
    results = read_readings(facts, series, *span, at)
    if not len(results.time):
        return Outcome()
    for forecast in forecasts_until(min(at - 1, int(Grid.of(series).shift(results.time[-1], 1)))):
        starts = [int(point.start.timestamp()) for point in forecast.points]
        errors = results.at(starts, at) - [point.value for point in forecast.points]
        if np.isfinite(errors).any():
            return _correction(state, series, at, forecast, float(np.nanmean(errors)))
    return Outcome()


def _correction(state: State, series: Series, at: int, forecast: Forecast, error: float) -> Outcome:
    residual, last = round(error + forecast.correction, 6), state.find(Feedback, series.name)
    if last and (last.forecast_id, last.residual) == (forecast.id, residual):
        return Outcome()
    is_mixed = PRETRAINED_MODEL in forecast.weights
    record = (mix_record if is_mixed else record_in_use)(state, series, forecast.product)
    # The error of a fallback, or of a forecast that lacked an input, says nothing of the next one.
    lacked = forecast.fallback or any(w.code.endswith("_input") for w in forecast.warnings)
    carried = residual if kind_of(series).schedule.carries_errors(series) and not lacked else 0.0
    carried *= 1 - forecast.weights.get(PRETRAINED_MODEL, 0)  # It reads the result by itself.
    correction = round(feedback.correction(carried, record.residual[record.lead == 0]), 6)
    learnt = Feedback(forecast_id=forecast.id, residual=residual, correction=correction)
    message = Correction(
        id=message_id("correction", series.name, at),
        series=series.name,
        issued_at=moment(at),
        weights=forecast.weights,
        **learnt.model_dump(),
    )
    return Outcome([message], {Key(Feedback, series.name): learnt})
