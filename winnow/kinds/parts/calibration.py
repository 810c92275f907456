"""Whose past errors set a kind's weights and bands."""

from collections.abc import Mapping
from dataclasses import dataclass


@dataclass(frozen=True)
class Calibration:
    """By default each series' own: a first backtest, and then its settled forecasts."""

    whole_pool: bool = False
    """Whether it is the whole pool's backtest, made again at each training.

    That is for series with too few figures to tell their own errors.
    """
    counts_each_series: bool = False
    """Whether a period counts once for each series of the pool when models are compared.

    Otherwise two or three years could never tell the models apart.
    """
    odds: Mapping[str, float] | None = None
    """The models' weights before any record, as multiples of that of a model not named here.

    By default all but the naive one start level.
    """
    trust: float = 1.0
    """How far a period's losses move the weights from those odds, where a day's move them by 1.

    It is small where periods err together, as do the months of one cold winter or one boom.
    """
