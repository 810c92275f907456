"""What the size and the course of a column's figures suggest."""

import math

import numpy as np

from winnow.schemas.durations import HOUR
from winnow.schemas.units import unit_of
from winnow.timeline.arrays import Floats

LARGEST_TURBINE_MW = 30


def peak(values: Floats) -> float:
    """The highest figure, spikes aside."""
    return float(np.quantile(values, 0.999, method="higher")) if len(values) else 0


def likely_power_unit(values: Floats, largest_mw: float) -> str:
    """The largest unit in which they are possible."""
    size = peak(values) / largest_mw
    return "MW" if size <= 1 else "kW" if size <= 1000 else "W"


def peak_mw(values: Floats, unit: str, step: int) -> float:
    """The highest power, of figures that each cover `step` seconds."""
    scale = unit_of("power_mw", unit)
    return peak(values) * float(scale.factor) * (HOUR / step if scale.measure == "energy" else 1)


def rounded_up(capacity_mw: float) -> float:
    """To two digits."""
    if capacity_mw <= 0:
        return 1
    digit = 10.0 ** (math.floor(math.log10(capacity_mw)) - 1)
    return float(f"{math.ceil(round(capacity_mw / digit, 6)) * digit:.3g}")


def is_year_to_date(values: Floats) -> bool:
    """Whether monthly figures move one way, except for a leap about once a year."""
    sizes = values[values > 0]
    changes = np.diff(np.log(sizes))
    leaps = abs(changes) > 1
    steady = np.sign(changes[~leaps])
    return bool(leaps.any() and len(steady) and abs(steady.mean()) > 0.9)


def is_running_count(values: Floats) -> bool:
    """Whether figures nearly always move one way, as a meter's count does and no power can."""
    moves = np.sign(np.diff(values))
    return bool(np.count_nonzero(moves) >= 10 and abs(moves[moves != 0].mean()) >= 0.9)
