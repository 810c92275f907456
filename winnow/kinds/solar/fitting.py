"""Learn a plant's place and panels from its output. Its best hours trace its clear-sky curve."""

from dataclasses import asdict, replace

import numpy as np

from winnow.kinds.parts.plants import output_shares
from winnow.kinds.solar.panels import Panels
from winnow.kinds.solar.place import inferred_place
from winnow.kinds.solar.plant import Plant
from winnow.kinds.solar.settings import SolarSeries
from winnow.kinds.solar.sun import Sun, solar_day
from winnow.models.losses import pinball
from winnow.schemas.durations import HOUR, YEAR
from winnow.timeline.arrays import Floats, Ints
from winnow.timeline.history import History

_CLEAR_LEVEL = 0.9
"""The curve is fitted so that this share of the daylight readings lies below it."""
_LOWEST_SUN_DEGREES, _FEWEST_HOURS, _MOST_ROWS = 3, 20, 1500
_USUAL_IS_WORTH_HOURS = 3.0
"""How firmly the usual angles hold against a short history."""
_PLATEAU_WIDTH, _PLATEAU_SHARE, _PLATEAU_DAYS = 0.015, 0.03, 5
_DAYS_TO_SEE_A_CLEAR_ONE, _MOST_OF_FORECAST = 12, 1.2
_TRACKER_GAIN = 0.97
"""Trackers must fit this much better than the best fixed panels."""


def learn_site(history: History) -> dict[str, float]:
    """The fields of `Panels` and, unless it is set, of `Place`. Empty while too little is known."""
    if history.series.latitude is None:
        place = inferred_place(history)
        if place is None:
            return {}
        history = replace(history, site=place._asdict())
    plant, starts = Plant.of(history), history.readings.final().time
    starts = starts[starts >= starts.max(initial=0) - YEAR]
    starts = starts[plant.sun(starts).elevation > _LOWEST_SUN_DEGREES]
    if (hours := len(starts) * history.grid.step / HOUR) < _FEWEST_HOURS:
        return history.site
    starts = np.random.default_rng(0).permutation(starts)[:_MOST_ROWS]
    output = output_shares(history, starts, history.as_of).clip(0, 1)
    day = solar_day(starts, plant.place.longitude)
    usual = replace(plant.panels, clipping=_clipping(output, day))
    series, sun = SolarSeries.of(history.series), plant.sun_through(starts)
    panels, loss = _fitted(usual, _open_angles(series), sun, output, hours)
    if series.tilt is None and series.azimuth is None:
        trackers, their_loss = _fitted(replace(usual, tracking=1), [], sun, output, hours)
        panels = trackers if their_loss < _TRACKER_GAIN * loss else panels
    promised = replace(plant, panels=panels).expected(starts, history.as_of)
    has_light = np.nansum(promised) > 0
    came = output[np.isfinite(promised)].sum() / np.nansum(promised) if has_light else 0
    panels = _in_any_weather(panels, usual, came, days=len(np.unique(day)))
    return history.site | {name: float(value) for name, value in asdict(panels).items()}


def _in_any_weather(fitted: Panels, usual: Panels, came: float, days: int) -> Panels:
    """A few days may all have been dull, and then their best hours are no clear sky's.

    `came` is the output as a share of what the forecast light promised the `fitted` panels, or 0.
    """
    trust = 1 - np.exp(-((days / _DAYS_TO_SEE_A_CLEAR_ONE) ** 2))
    gain = max(fitted.gain, usual.gain * (fitted.gain / usual.gain) ** trust)
    if not came:
        return replace(fitted, gain=gain)
    by_light = usual.gain * usual.of_forecast * (came * fitted.gain / usual.gain) ** trust
    # Where more has come than a clear sky's share of the light, the sky was duller than it seemed.
    gain = max(gain, min(usual.gain, by_light / _MOST_OF_FORECAST**trust))
    return replace(fitted, gain=gain, of_forecast=by_light / gain)


def _open_angles(series: SolarSeries) -> list[str]:
    return [name for name in ("tilt", "azimuth") if getattr(series, name) is None]


def _clipping(output: Floats, day: Ints) -> float:
    """The top of the output, if it often rests there. A peak that is only passed through is 1."""
    top = float(np.quantile(output, 0.995))
    at_top, just_below = (
        np.mean(abs(output - top * (1 - depth * _PLATEAU_WIDTH)) <= top * _PLATEAU_WIDTH)
        for depth in (0, 2)
    )
    days = len(np.unique(day[output >= top * (1 - _PLATEAU_WIDTH)]))
    is_plateau = days >= _PLATEAU_DAYS and at_top >= max(_PLATEAU_SHARE, 2 * just_below)
    return top if top > 0 and is_plateau else 1.0


def _fitted(
    usual: Panels, angles: list[str], sun: Sun, output: Floats, hours: float
) -> tuple[Panels, float]:
    """The panels whose clear-sky curve best covers the output, and the loss of that curve.

    Their gain and the named `angles` are free. `sun` is (instants, n), and `output` is (n,).
    """
    from scipy.optimize import minimize  # It is slow to import.

    def moved(steps: Floats) -> Panels:
        turned = {n: getattr(usual, n) + 45 * by for n, by in zip(angles, steps[1:], strict=True)}
        return replace(usual, gain=usual.gain * np.exp(steps[0]), **turned)

    def loss(steps: Floats) -> float:
        curve = moved(steps).output(sun, sun.clear_sky).mean(axis=0)
        misses = pinball(output, curve[:, None], [_CLEAR_LEVEL]).mean() / (output.mean() + 1e-9)
        return float(misses + 0.02 * _USUAL_IS_WORTH_HOURS / hours * steps[1:] @ steps[1:])

    corners = np.vstack([np.zeros(1 + len(angles)), -0.3 * np.eye(1 + len(angles))])
    options = {"initial_simplex": corners, "xatol": 0.01, "fatol": 1e-5, "maxfev": 150}
    found = minimize(loss, corners[0], method="Nelder-Mead", options=options)
    best = moved(found.x)
    # A tilt below 0 is the same plane, facing the other way.
    facing = (best.azimuth + 180 * (best.tilt < 0)) % 360
    return replace(best, tilt=abs(best.tilt), azimuth=facing), float(found.fun)
