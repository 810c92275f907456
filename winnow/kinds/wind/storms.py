"""The chance that a storm stops the turbines: by the farm's own history, else by its cut-out."""

import numpy as np
from scipy.special import expit

from winnow.kinds.parts.capacity import running_mw
from winnow.kinds.wind.hub import hub_speed
from winnow.kinds.wind.settings import WindSeries
from winnow.schemas.durations import HOUR
from winnow.schemas.series import Series
from winnow.timeline.arrays import Floats, Mask, or_zero
from winnow.timeline.history import History

_SPEEDS_MS = np.arange(76.0)
_CUT_OUT_MS, _DOUBT_MS = 25, 1.2
_STOPPED, _RUNNING = 0.1, 0.5
"""Shares of capacity."""
_RULE_IS_WORTH_HOURS = 1.0
"""At each m/s, the cut-out speed counts for as much as this much of the farm's own history."""
_HOURS_TO_RIDE_THROUGH = 3
_NEGLIGIBLE = 0.02


def cut_out_ms(series: Series) -> float:
    """The wind in m/s at which the turbines stop: the series' setting, or else the usual figure."""
    return WindSeries.of(series).cut_out_ms or _CUT_OUT_MS


def onset_ms(series: Series) -> float:
    """The forecast wind from which a farm that stands still may have stopped for the storm."""
    return min(cut_out_ms(series), _CUT_OUT_MS) - 5


def stopped(series: Series, speed: Floats, share: Floats) -> Mask:
    """Whether a storm had stopped the farm, given the forecast wind and its share of capacity."""
    return (speed >= onset_ms(series)) & (share < _STOPPED)


def shutdown_curve(history: History) -> Floats:
    """The chance of standing still at each whole m/s of forecast wind, from 0."""
    readings, step, series = history.readings.final(), history.grid.step, history.series
    speed = hub_speed(history, readings.time + step // 2, history.as_of)
    stormy = speed >= onset_ms(series)
    speed = speed[stormy].clip(max=_SPEEDS_MS[-1])
    share = readings.value[stormy] / running_mw(history, readings.time[stormy])
    cut_out, ran = cut_out_ms(series), np.sort(speed[share >= _RUNNING])
    if len(ran) >= (enough := _HOURS_TO_RIDE_THROUGH * HOUR // step):
        # It stops, if at all, beyond the winds that it has run in.
        cut_out = max(cut_out, ran[-enough] + 2 * _DOUBT_MS)
    bins, stops = np.rint(speed).astype(np.int64), stopped(series, speed, share)
    hours, hours_stopped = (
        np.bincount(bins, weights, len(_SPEEDS_MS)) * step / HOUR for weights in (None, stops)
    )
    by_rule = _RULE_IS_WORTH_HOURS * expit((_SPEEDS_MS - cut_out) / _DOUBT_MS)
    weight = hours + _RULE_IS_WORTH_HOURS
    from scipy.optimize import isotonic_regression  # It is slow to import.

    return isotonic_regression((hours_stopped + by_rule) / weight, weights=weight).x


def shutdown_chance(speed: Floats, curve: Floats) -> Floats:
    """The chance of a stop at each forecast `speed` in m/s, by a `shutdown_curve`; 0 in a gap."""
    chance = np.interp(or_zero(speed), _SPEEDS_MS, curve)
    return np.where(chance > _NEGLIGIBLE, chance, 0.0)
