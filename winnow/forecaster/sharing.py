"""Keep a series' forecasts for the others that read them."""

from typing import Protocol

import numpy as np
from numpy.typing import ArrayLike

from winnow.forecaster.distribution import Ensemble
from winnow.forecaster.outcome import SentFigures
from winnow.forecaster.state import Key, State, Value
from winnow.forecaster.state.shared import SHARED_LEVELS, Hindcast, Issued, Latest
from winnow.kinds.registry import kind_of
from winnow.models.losses import EVEN_LEVELS, Tariff, cheapest_point
from winnow.models.model import LEVELS, MEDIAN, NORMAL_SCORES
from winnow.models.samples import Samples
from winnow.schemas.durations import DAY, HOUR, YEAR
from winnow.schemas.outputs import Bids, Forecast
from winnow.schemas.series import Series
from winnow.timeline.arrays import Floats
from winnow.timeline.grid import Grid

_LOW, _HIGH = LEVELS.searchsorted([0.1, 0.9])
_LEAST_KEPT = 4 * YEAR
"""As long as any reader of days and hours is trained on."""
_DAYS_FOR_A_MEMBER, _LONGEST_NIGHT = 60, 20 * HOUR


class _Quantiles(Protocol):
    def at(self, levels: ArrayLike) -> Floats: ...


class Made(Protocol):
    """A forecast by a series' own models, or a portfolio's."""

    @property
    def message(self) -> Forecast: ...
    @property
    def distribution(self) -> _Quantiles: ...
    @property
    def figures(self) -> SentFigures: ...
    @property
    def held_back(self) -> Floats | None: ...


def latest_of(made: Made, bids: Bids | None = None) -> Latest:
    """One forecast alone, as others read it."""
    message, figures = made.message, made.figures
    capped = np.array([point.capped for point in message.points], float)
    quantiles = made.distribution.at(SHARED_LEVELS).astype(np.float32)
    held_back = made.held_back
    return Latest(
        forecast_id=message.id,
        issued_at=int(message.issued_at.timestamp()),
        fallback=message.fallback,
        warnings=message.warnings,
        bids=bids,
        start=figures.start,
        is_newest=np.ones(len(figures.start), bool),
        figures=np.c_[figures.value, figures.naive, capped],
        quantiles=quantiles,
        held_back=0 * quantiles if held_back is None else held_back.astype(np.float32),
    )


def shared(state: State, series: Series, made: Made, bids: Bids | None) -> dict[Key, Value]:
    """What a new forecast changes for its readers. `bids` are those that wait for a quantity."""
    name, product, uses = series.name, made.message.product, series.links.uses
    is_main = product == kind_of(series).schedule.main_product.name
    kept: dict[Key, Value] = {}
    if "member" in uses or ("advice" in uses and is_main):
        kept[Latest.key(name, product)] = latest_of(made, bids).after(
            Latest.of(state, name, product)
        )
    if "input" in uses and is_main and len(made.figures.start):
        new, earlier = made.figures, Issued.of(state, name, product)
        rows = {"issued": new.issued, "start": new.start, "value": new.value}
        if earlier:
            since = new.start[0] - max(_LEAST_KEPT, kind_of(series).schedule.memory)
            earlier = earlier.take((earlier.start >= since) & (earlier.issued != new.issued[0]))
            rows = {field: np.r_[getattr(earlier, field), own] for field, own in rows.items()}
        kept[Issued.key(name, product)] = Issued.in_order(**rows)
    return kept


def spread_of(quantiles: Floats) -> Floats:
    """The standard deviation that the 80% band of quantiles (..., len(LEVELS)) stands for."""
    width = quantiles[..., _HIGH] - quantiles[..., _LOW]
    return width / (NORMAL_SCORES[_HIGH] - NORMAL_SCORES[_LOW])


def hindcast_of(series: Series, rows: Samples, blend: Ensemble) -> Hindcast:
    """From a backtest's rows, and the blend of the models' forecasts of them."""
    measure = kind_of(series).measure
    quantiles, outcomes = (
        blend.at(levels).clip(*measure.bounds) * rows.scale[:, None]
        for levels in (LEVELS, EVEN_LEVELS)
    )
    made = Hindcast.in_order(
        issued=rows.issued,
        start=rows.start,
        value=cheapest_point(outcomes, measure.objective(series), Tariff.of(series.money, 1.0)),
        error=rows.target * rows.scale - quantiles[:, MEDIAN],
        spread=spread_of(quantiles),
    )
    grid = Grid.of(series)
    if grid.step > HOUR or not len(rows):
        return made
    if "input" in series.links.uses:
        return _with_gaps_filled(made, series)
    # A portfolio reads thousands of these, and needs only enough to see how errors go together.
    recent = made.start > made.start[-1] - _DAYS_FOR_A_MEMBER * DAY
    return made.take(recent & (grid.wall(made.start) % HOUR == 0))


def _with_gaps_filled(made: Hindcast, series: Series) -> Hindcast:
    """A backtest has no row without a sound reading, nor for a solar plant's night."""
    grid = Grid.of(series)
    newest = made.take(np.diff(made.start, append=0) != 0)
    gaps = np.setdiff1d(grid.between(made.start[0], made.start[-1]), made.start)
    after = newest.start.searchsorted(gaps)
    gaps = gaps[newest.start[after] - newest.start[after - 1] <= _LONGEST_NIGHT]
    unknown = np.full(len(gaps), np.nan)
    return Hindcast.in_order(
        issued=np.r_[made.issued, grid.at(grid.day(gaps) - 1, series.gate)],
        start=np.r_[made.start, gaps],
        value=np.r_[made.value, np.interp(gaps, newest.start, newest.value)],
        error=np.r_[made.error, unknown],
        spread=np.r_[made.spread, unknown],
    )
