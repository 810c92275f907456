"""How `winnow init` knows a solar plant."""

import numpy as np

from winnow.kinds.parts.hints import Hints
from winnow.timeline.arrays import Floats

_DARK_HOURS, _DARK, _LOW_SUN = 6, 0.02, 0.6


def _is_dark_at_night(highs: Floats) -> bool:
    """Inverters that sleep send nothing, and then the first and last hours of a day are dim."""
    top, silent = np.nanmax(highs, initial=0), np.isnan(highs)
    at_an_edge = ~silent & (np.roll(silent, 1) | np.roll(silent, -1))
    sleeps = at_an_edge.sum() == 2 and (highs[at_an_edge] < _LOW_SUN * top).all()
    return bool((highs < _DARK * top).sum() + sleeps * silent.sum() >= _DARK_HOURS)


HINTS = Hints(
    r"solar|solaire|\bpv\b|photovolt|fotovolt|光伏|太阳能|太陽光",
    header_rank=2,
    file_rank=1,
    largest_mw=2000,
    follows_calendar=False,
    course=_is_dark_at_night,
)
