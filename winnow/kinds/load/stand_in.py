"""A load's inputs, as columns for one linear model of all the day's intervals."""

import numpy as np

from winnow.kinds.parts.retention import OWN_RECORDS, Input
from winnow.models.samples import Samples
from winnow.timeline.arrays import Mask, filled


def inputs(samples: Samples, source: str) -> list[Input]:
    """The inputs that valuation weighs: earlier loads, calendar, temperature, each other driver."""
    lags = ("load.day", "load.week", "load.weeks", "load.usual", "latest.day", "latest.week")
    earlier = np.column_stack([filled(samples[name]) for name in lags])
    daytime = np.c_[np.ones(len(samples)), samples["hour_cos1"], samples["hour_sin1"]]
    off = [samples["off"] - samples[name] for name in ("off.day", "off.week")] + [samples["off"]]
    found = [
        Input("earlier_load", OWN_RECORDS, earlier, core=True),
        Input("calendar", OWN_RECORDS, np.hstack([daytime * v[:, None] for v in off]), core=True),
    ]
    if np.isfinite(samples["temperature"]).any():
        names = ("temperature", "temperature.lag12h", "temperature.day", "temperature.last_week")
        heat = np.column_stack([filled(samples[name]) for name in names])
        bent = np.c_[heat, np.maximum(heat - np.quantile(heat[:, 0], 0.7), 0)]
        found.append(Input("temperature", source, bent, core=True))
    for feature in samples.names:
        if feature.startswith("driver.") and np.isfinite(samples[feature]).any():
            columns = filled(samples[feature])[:, None]
            name = feature.removeprefix("driver.")
            found.append(Input.of_driver(name, source, columns, (feature, f"driver_before.{name}")))
    return found


def extreme(samples: Samples) -> Mask:
    """The rows of holidays and of the hottest and coldest hours, which a linear model misjudges."""
    cold, hot = np.quantile(filled(samples["temperature"]), [0.003, 0.99])
    unusual = (samples["temperature"] < cold) | (samples["temperature"] > hot)
    special = samples["holiday"] + samples["bridge_day"] + samples["make_up_workday"]
    return unusual | (special > 0) | (samples["year_end"] > 0.3)
