"""Weather names with a physical meaning."""

import re
from collections.abc import Iterable
from dataclasses import replace

import numpy as np

from winnow.timeline.arrays import first_known
from winnow.timeline.facts import Facts

_WIND = re.compile(r"wind_(?:u|v|speed|direction)_(\d+)m")


def wind_heights(names: Iterable[str]) -> list[int]:
    """The heights in metres at which these names give wind, lowest first."""
    matches = map(_WIND.fullmatch, names)
    return sorted({int(match[1]) for match in matches if match})


def with_wind_vectors(weather: Facts) -> Facts:
    """Wind as speed, u and v at each height, since degrees cannot be interpolated over north."""
    values = dict(weather.values)
    for height in wind_heights(values):
        u, v, speed, direction = (
            weather.column(f"wind_{part}_{height}m") for part in ("u", "v", "speed", "direction")
        )
        speed = first_known(speed, np.hypot(u, v))
        length = first_known(speed, 1.0)
        values.pop(f"wind_direction_{height}m", None)
        values |= {
            f"wind_speed_{height}m": speed,
            f"wind_u_{height}m": first_known(u, -length * np.sin(np.radians(direction))),
            f"wind_v_{height}m": first_known(v, -length * np.cos(np.radians(direction))),
        }
    return replace(weather, values={k: v for k, v in values.items() if np.isfinite(v).any()})
