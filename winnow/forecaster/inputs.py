"""Other series' forecasts as a series' indicators, each known from when it was issued."""

from dataclasses import replace

import numpy as np

from winnow.forecaster.history import read_span
from winnow.forecaster.state import State
from winnow.forecaster.state.shared import Hindcast, Issued
from winnow.kinds.registry import kind_of
from winnow.schemas.series import Series
from winnow.timeline.grid import Grid
from winnow.timeline.history import History
from winnow.timeline.source import FactSource
from winnow.timeline.track import Track


def input_names(series: Series) -> dict[str, str]:
    """The indicator that each of its inputs becomes."""
    others = (series.links.named[name] for name in series.inputs)
    return {
        one.name: f"{one.name}:forecast" + "_mw" * (kind_of(one).measure.unit(one) == "MW")
        for one in others
    }


def read_with_inputs(
    facts: FactSource, state: State, series: Series, first: int, end: int, as_of: int
) -> History:
    """As `read_span`, and with its inputs among the indicators."""
    history = read_span(facts, series, first, end, as_of)
    tracks = {}
    for name, indicator in input_names(series).items():
        track = _forecasts(state, series.links.named[name], first, end)
        track = track.where((track.available_at <= as_of) & np.isfinite(track.value))
        if len(track.time):
            tracks[indicator] = _averaged(track, Grid.of(series.links.named[name]), history.grid)
    return replace(history, indicators=history.indicators | tracks) if tracks else history


def _forecasts(state: State, series: Series, first: int, end: int) -> Track:
    """Those that were sent and, for intervals that had none, those of its backtest."""
    product, track = kind_of(series).schedule.main_product.name, Track.empty()
    for found in (Issued.of(state, series.name, product), Hindcast.of(state, series.name, product)):
        if found:
            own = found.take(slice(*found.start.searchsorted([first, end])))
            own = own.take(~np.isin(own.start, track.time))
            track = Track.joined([track, Track(own.start, own.issued, own.value)])
    return track


def _averaged(track: Track, own: Grid, grid: Grid) -> Track:
    """Each issue's mean over the reader's intervals, where those are longer."""
    if own.step >= grid.step:
        return track
    keys = np.c_[grid.floor(track.time), track.available_at]
    keys, group = np.unique(keys, axis=0, return_inverse=True)
    return Track(keys[:, 0], keys[:, 1], np.bincount(group, track.value) / np.bincount(group))
