"""Learn how the members' errors move together, and add their distributions up accordingly.

It is a Gaussian copula. Each member keeps its own distribution, with its skew and its limits.
"""

from collections.abc import Sequence
from typing import TypeVar

import numpy as np
from scipy.sparse import csr_array
from scipy.special import ndtri

from winnow.forecaster.state import State
from winnow.forecaster.state.portfolio import BacktestComovement, Comovement, SettledComovement
from winnow.forecaster.state.shared import SHARED_LEVELS
from winnow.models.model import LEVELS
from winnow.schemas.series import Series
from winnow.timeline.arrays import Floats, or_zero

_FACTORS, _LARGEST_ERROR = 24, 3
_HALF_LIFE, _MOST_FROM_A_BACKTEST = 60, 30
"""Both are counted in forecasts."""
_PRIOR_FORECASTS, _ALIKE = 2, 0.4
"""Until errors show otherwise, those of two members of one kind correlate at this."""
_SCENARIOS = 1024
_SCORES = ndtri(SHARED_LEVELS)

C = TypeVar("C", bound=Comovement)


def observed(type_: type[C], members: list[str], errors: Floats, forecasts: float) -> C:
    """From `errors` (members, n) in standard deviations, which are worth so many forecasts."""
    forecasts = min(forecasts, _MOST_FROM_A_BACKTEST)
    rows = or_zero(errors).clip(-_LARGEST_ERROR, _LARGEST_ERROR).T
    rows = rows * np.sqrt(forecasts / max(len(rows), 1))
    squares = (rows**2).sum(axis=0)
    return type_(members=members, forecasts=forecasts, factors=_strongest(rows), squares=squares)


def joined(earlier: Comovement | None, new: SettledComovement) -> SettledComovement:
    """Both together, with the earlier errors faded."""
    if earlier is None:
        return new
    kept = 0.5 ** (new.forecasts / _HALF_LIFE)
    factors, squares = _for_members(earlier, new.members, kept)
    return SettledComovement(
        members=new.members,
        forecasts=kept * earlier.forecasts + new.forecasts,
        factors=_strongest(np.r_[factors, new.factors]),
        squares=squares + new.squares,
    )


def loadings_of(state: State, series: Series, product: str) -> tuple[Floats, Floats]:
    """How each member's error follows some independent factors, (factors, members).

    With it comes how many forecasts' worth of errors have been seen of each, (members,).
    """
    members = list(series.shares)
    kinds = np.array([series.links.named[name].kind for name in members])
    factors = [(np.unique(kinds)[:, None] == kinds) * np.sqrt(_ALIKE * _PRIOR_FORECASTS)]
    settled, seen = state.find(SettledComovement, series.name, product), np.zeros(len(members))
    fading = max(0, 1 - settled.forecasts / _HALF_LIFE) if settled else 1
    for one, share in (
        (settled, 1),
        (state.find(BacktestComovement, series.name, product), fading),
    ):
        if one:
            own, squares = _for_members(one, members, share)
            factors.append(own)
            seen = seen + squares
    return np.concatenate(factors) / np.sqrt(seen + _PRIOR_FORECASTS), seen


def total_quantiles(quantiles: Floats, weights: Floats, loadings: Floats) -> Floats:
    """The weighted sum's at LEVELS, (n, len(LEVELS)), from the members' at SHARED_LEVELS.

    `quantiles` is (members, n, len(SHARED_LEVELS)), and `weights` is (members,).
    """
    members, rows, levels = quantiles.shape
    random = np.random.default_rng(0)
    own = np.sqrt((1 - (loadings**2).sum(axis=0)).clip(0))[:, None]
    drawn = loadings.T @ random.normal(size=(len(loadings), _SCENARIOS // 2))
    drawn += own * random.normal(size=drawn.shape)
    # Only their order is kept, so that each member takes each of its own outcomes just once.
    even = np.interp(ndtri((np.arange(_SCENARIOS) + 0.5) / _SCENARIOS), _SCORES, range(levels))
    places = np.empty((members, _SCENARIOS))
    np.put_along_axis(places, np.c_[drawn, -drawn].argsort(axis=1), even, axis=1)
    left = places.astype(np.int64).clip(max=levels - 2)
    along = places - left
    shares = np.stack([1 - along, along], axis=2) * weights[:, None, None]
    columns = (left + levels * np.arange(members)[:, None])[..., None] + np.arange(2)
    picks = csr_array(
        (
            shares.swapaxes(0, 1).ravel(),
            columns.swapaxes(0, 1).ravel(),
            2 * members * np.arange(_SCENARIOS + 1),
        ),
        (_SCENARIOS, members * levels),
    )
    totals = picks @ quantiles.swapaxes(1, 2).reshape(members * levels, rows)
    return np.quantile(totals, LEVELS, axis=0, method="hazen").T


def _strongest(rows: Floats) -> Floats:
    """At most _FACTORS rows whose products are as near as can be to those of all of these."""
    if len(rows) <= _FACTORS:
        return rows
    _, sizes, directions = np.linalg.svd(rows, full_matrices=False)
    directions *= np.where(directions.sum(axis=1) < 0, -1, 1)[:, None]
    return (sizes[:, None] * directions)[:_FACTORS]


def _for_members(one: Comovement, members: Sequence[str], share: float) -> tuple[Floats, Floats]:
    """That share of its factors and squares, for these members. It has 0 for a new one."""
    place = {name: number for number, name in enumerate(one.members)}
    columns = [place.get(name, len(place)) for name in members]
    factors, squares = np.pad(one.factors, ((0, 0), (0, 1))), np.r_[one.squares, 0]
    return np.sqrt(share) * factors[:, columns], share * squares[columns]
