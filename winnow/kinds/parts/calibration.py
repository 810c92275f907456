"""Whose past errors set a kind's weights and bands."""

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
