"""What a solar forecast is made from. Light and output count against a clear sky's."""

import numpy as np

from winnow.kinds.parts.capacity import capacity_mw
from winnow.kinds.parts.plants import IDLE, output_shares
from winnow.kinds.solar.plant import Plant, radiation_sources
from winnow.kinds.solar.sun import Sun
from winnow.models.samples import Targets
from winnow.schemas.durations import DAY, HOUR
from winnow.timeline.arrays import Floats, Ints, first_known, is_among, mean_known, or_zero
from winnow.timeline.history import History

USUAL_CLEARNESS = 0.7
"""The share of its clear-sky curve that a plant makes, where nothing else is known."""
_DIM = 0.05
"""This share of capacity is added to what a ratio is divided by, so that dawn gives no wild one."""
_DIM_W = 50
_HOURS_AROUND = np.array([0, -1, 1, -2, 2, -3, 3, -5, 5])
_SPANS = {"before": [-2, -1], "after": [1, 2], "near": [-1, 0, 1], "day": _HOURS_AROUND.tolist()}
_FRESH, _FADED = 3 * DAY, 0.02
_LATEST: dict[str, tuple[Floats, int]] = {
    "last": (np.zeros(1), 2),
    "hour": (np.arange(1, 5) / 4, 3),
    "day": (np.arange(0, 24.0), 48),
    "week": (np.arange(0, 8 * 24.0, 5), 500),
}
"""Which readings, in hours before the newest, and the hours in which their news fades."""


def features(history: History, targets: Targets) -> dict[str, Floats]:
    """Named columns, each (n,): the sun, the weather, and the plant's latest output.

    `clear` and `expected` are shares of capacity: under a clear sky, and by the forecast light.
    """
    plant, starts = Plant.of(history), targets.start
    sun = plant.sun(starts + HOUR * _HOURS_AROUND[:, None])
    clear = plant.clear(starts)
    columns = {
        "clear": clear,
        "sun_height": sun.height[0],
        "past_noon": sun.past_noon[0],
        "horizon": np.log((sun.times[0] - targets.issued).clip(0) / HOUR + 1),
        **_forecast_output(plant, targets, clear),
        **_drivers(history, sun, targets.issued, clear),
        **_latest_output(plant, targets),
    }
    return columns | {"clearness_lately": columns["clearness"] * (1 + columns["week_surprise"])}


def _forecast_output(plant: Plant, targets: Targets, clear: Floats) -> dict[str, Floats]:
    """By the physical model: for each source of radiation, and for their mean."""
    sources = radiation_sources(plant.history)
    each = [plant.expected(targets.start, targets.issued, source) for source in sources]
    expected = mean_known(np.array(each), axis=0) if each else np.full(len(clear), np.nan)
    # A feed that has only the hours of daylight lacks nothing at dawn.
    if (dawn := np.isnan(expected) & (clear < IDLE)).any():
        near = plant.expected(
            targets.start[dawn] + _HOURS_AROUND[:, None] * HOUR, targets.issued[dawn]
        )
        expected[dawn] = 0 * mean_known(near, axis=0)
    return {"expected": expected, "clearness": expected / (clear + _DIM)}


def _drivers(history: History, sun: Sun, issued: Ints, clear: Floats) -> dict[str, Floats]:
    """Each driver at the interval. Clouds come early or late, so those of light around it too."""
    columns = {}
    for name, track in history.drivers.items():
        if name.endswith("_radiation"):
            light, sky = track.around(sun.times, issued), sun.clear_sky.total + _DIM_W
            columns[f"weather.{name}"] = now = light[0] / sky[0]
            for span, hours in _SPANS.items():
                rows = is_among(_HOURS_AROUND, hours)
                mean = mean_known(light[rows], axis=0) / sky[rows].mean(axis=0)
                columns[f"{span}.{name}"] = first_known(mean, now)
        elif name.endswith("_mw"):
            share = track.around(sun.times[0], issued) / capacity_mw(history.series, sun.times[0])
            columns[f"weather.{name}"] = share / (clear + _DIM)
        else:
            values = track.around(sun.times[:7], issued)
            columns[f"weather.{name}"] = values[0]
            if "cloud" in name or "precipitation" in name:
                columns[f"near.{name}"] = mean_known(values, axis=0)
    return columns


def _latest_output(plant: Plant, targets: Targets) -> dict[str, Floats]:
    """How clear the newest readings say that it was, and how far they passed what was expected.

    Each fades to 0 with the horizon. They show haze, dust and snow, which no forecast has.
    """
    history, (issued, row) = plant.history, np.unique(targets.issued, return_inverse=True)
    newest, known = history.readings.latest(issued, issued, _FRESH)
    age = np.where(np.isnan(known)[row], np.inf, (targets.start - newest[row]).clip(0) / HOUR)
    hours_back = np.concatenate([hours for hours, _ in _LATEST.values()])
    starts = history.grid.floor(newest[:, None] - hours_back * HOUR)
    output = output_shares(history, starts, issued[:, None]).clip(0)
    # Many issue times look back at the same intervals.
    distinct, place = np.unique(starts, return_inverse=True)
    clear = plant.clear(distinct)[place]
    expected = plant.expected(distinct, distinct)[place]
    columns, first = {}, 0
    for name, (hours, fades_in) in _LATEST.items():
        own, fade = slice(first, first := first + len(hours)), np.exp(-age / fades_in)
        fade[fade < _FADED] = 0  # Or a network would tell the days apart by what is left.
        for what, promise in (("clearness", USUAL_CLEARNESS * clear), ("surprise", expected)):
            miss, promised = (output - promise)[:, own], (promise + 0 * output)[:, own]
            ratio = mean_known(miss) / (mean_known(promised) + _DIM)
            columns[f"{name}_{what}"] = or_zero(ratio)[row] * fade
    return columns
