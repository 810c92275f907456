"""Columns on which a linear model can follow a power curve."""

import numpy as np

from winnow.models.samples import Samples
from winnow.timeline.arrays import Floats, first_known

_KNOTS = (0.05, 0.2, 0.4, 0.6, 0.8, 0.93)


def stand_in(samples: Samples) -> dict[str, Floats]:
    """A broken line in speed, bent by direction and time of day, and the speeds around."""
    lead = samples["speed"] if np.isfinite(samples["speed"]).any() else _best_driver(samples)
    speed = first_known(samples["speed_smooth"], lead, float(np.nanmedian(lead)))
    knots = np.quantile(speed, _KNOTS)

    def ramp(values: Floats) -> Floats:
        return np.interp(first_known(values, speed), knots[[1, -1]], [0, 1])

    sin, cos = (first_known(samples[f"direction_{part}"], 0.0) for part in ("sin", "cos"))
    bends = {
        "direction_sin": sin,
        "direction_cos": cos,
        "direction_sin2": 2 * sin * cos,
        "direction_cos2": cos**2 - sin**2,
        "hour_sin": samples["hour_sin"],
        "hour_cos": samples["hour_cos"],
    }
    around = ("speed-5h", "speed-3h", "speed-1h", "speed", "speed+1h", "speed+3h", "speed+5h")
    return {
        **{f"curve{n}": np.maximum(speed - knot, 0) for n, knot in enumerate(knots)},
        **{name: ramp(samples[name]) for name in around},
        **{f"{name}*speed": bend * ramp(speed) for name, bend in bends.items()},
        "hour_cos": samples["hour_cos"],
    }


def _best_driver(samples: Samples) -> Floats:
    """Where no name says wind speed, the driver that output follows most closely."""

    def closeness(name: str) -> float:
        known = np.isfinite(samples[name])
        values = samples[name][known]
        if len(np.unique(values)) < 2:
            return -np.inf
        return float((values - values.mean()) @ samples.target[known] / values.std())

    return samples[max((n for n in samples.names if n.startswith("weather.")), key=closeness)]
