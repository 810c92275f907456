"""A farm's inputs, as columns on which a linear model can follow a power curve."""

import numpy as np

from winnow.kinds.parts.retention import OWN_RECORDS, Input
from winnow.models.samples import Samples
from winnow.timeline.arrays import Floats, filled, first_known

_KNOTS = (0.05, 0.2, 0.4, 0.6, 0.8, 0.93)
_AROUND = ("speed-5h", "speed-3h", "speed-1h", "speed", "speed+1h", "speed+3h", "speed+5h")


def inputs(samples: Samples, source: str) -> list[Input]:
    """The inputs that valuation weighs: speed, direction, hour, latest output, other drivers."""
    drivers = [
        name.removeprefix("weather.") for name in samples.names if name.startswith("weather.")
    ]
    drivers = [name for name in drivers if np.isfinite(samples[f"weather.{name}"]).any()]
    has_speed = np.isfinite(samples["speed"]).any()
    lead = "wind_speed" if has_speed else max(drivers, key=lambda name: _closeness(samples, name))
    speed = filled(samples["speed_smooth" if has_speed else f"weather.{lead}"])
    knots = np.quantile(speed, _KNOTS)

    def ramp(values: Floats) -> Floats:
        return np.interp(first_known(values, speed), knots[[1, -1]], [0, 1])[:, None]

    sin, cos = (first_known(samples[f"direction_{part}"], 0.0) for part in ("sin", "cos"))
    curve = np.hstack([np.maximum(speed[:, None] - knots, 0), *(ramp(samples[n]) for n in _AROUND)])
    # Centred, or a steady direction would be credited with what the speed says.
    turns = np.c_[sin, cos, 2 * sin * cos, cos**2 - sin**2]
    direction = (turns - turns.mean(axis=0)).round(9) * ramp(speed)
    hour = np.c_[samples["hour_sin"], samples["hour_cos"]]
    latest = np.nan_to_num(np.c_[samples["last_output"], samples["last_promised"]])
    return [
        Input(lead, lead.rpartition(":")[0] or source, curve, core=True),
        Input("wind_direction", source, direction, core=True),
        Input("time_of_day", OWN_RECORDS, np.c_[hour * ramp(speed), hour[:, 1]], core=True),
        Input("latest_output", OWN_RECORDS, latest, core=True),
        *_other_drivers(samples, [name for name in drivers if name != lead], source),
    ]


def _other_drivers(samples: Samples, drivers: list[str], source: str) -> list[Input]:
    """An input for each driver. A neighbour's winds make one, and the farm's own are left out."""
    groups: dict[str, list[str]] = {}
    for name in drivers:
        prefix, colon, variable = name.rpartition(":")
        if not variable.startswith(("wind_speed_", "wind_u_", "wind_v_")):
            groups[name] = [name]
        elif colon:
            groups.setdefault(f"{prefix}:wind", []).append(name)
    found = []
    for group, names in groups.items():
        x = np.column_stack([filled(samples[f"weather.{name}"]) for name in names])
        features = tuple(name for name in samples.names if name.partition(".")[2] in names)
        found.append(Input.of_driver(group, source, x, features))
    return found


def _closeness(samples: Samples, driver: str) -> float:
    """How closely output follows a driver. With no wind speed, the closest one stands for it."""
    values = filled(samples[f"weather.{driver}"])
    return float((values - values.mean()) @ samples.target / (values.std() + 1e-12))
