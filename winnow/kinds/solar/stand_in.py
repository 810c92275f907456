"""A solar plant's inputs, as columns on which a linear model can follow its output."""

import numpy as np

from winnow.kinds.parts.retention import OWN_RECORDS, Input
from winnow.models.samples import Samples
from winnow.timeline.arrays import Mask, filled


def inputs(samples: Samples, source: str) -> list[Input]:
    """The inputs that valuation weighs: the sun, the light, latest output, each other driver."""
    clear, noon = samples["clear"][:, None], samples["past_noon"]
    sun = clear * np.c_[np.ones(len(noon)), noon, noon**2, samples["sun_height"], samples["clear"]]
    latest = (
        clear
        * np.c_[tuple(samples[n] for n in ("day_clearness", "week_clearness", "week_surprise"))]
    )
    found = [
        Input("sun", OWN_RECORDS, sun, core=True),
        Input("latest_output", OWN_RECORDS, latest, core=True),
    ]
    for feature in samples.names:
        name = feature.removeprefix("weather.")
        if name == feature or not np.isfinite(samples[feature]).any():
            continue
        features = tuple(other for other in samples.names if other.partition(".")[2] == name)
        x = np.column_stack([filled(samples[other]) for other in features])
        one = Input.of_driver(name, source, x - np.median(x, axis=0), features)
        # Weather only ever takes a share of what the sun gives.
        is_main = name in ("shortwave_radiation", "direct_radiation")
        found.append(one._replace(columns=clear * one.columns, core=is_main))
    return found


def extreme(samples: Samples) -> Mask:
    """The rows with snow on the ground, which the stand-in cannot tell from curtailment."""
    return samples["weather.snow_depth"] > 0.02
