"""What a wind forecast is made from. Each model picks its own columns, by their prefixes."""

from itertools import accumulate

import numpy as np

from winnow.kinds.parts.capacity import capacity_mw
from winnow.kinds.parts.plants import output_shares
from winnow.kinds.wind.hub import hub_height, hub_speed
from winnow.kinds.wind.power_curve import generic_output
from winnow.models.samples import Targets
from winnow.schemas.durations import DAY, HOUR
from winnow.timeline.arrays import Floats, Ints, first_known, mean_known, or_zero
from winnow.timeline.calendars import weekday
from winnow.timeline.history import History
from winnow.timeline.track import Track

USUAL_OUTPUT = 0.3
LAG_DAYS = (7, 3, 2, 1)
_CONTEXT_HOURS = (1, 2, 3, 5, 8)
_FRESH = 2 * DAY
_LATEST: dict[str, tuple[list[float], int]] = {
    "last": ([0], 5),
    "hour": ([0.25, 0.5, 0.75], 3),
    "hours": ([0.5, 1, 1.5, 2, 3, 4], 5),
    "day": ([0, 3, 6, 9, 12, 15, 18, 21], 24),
}
"""Which readings, in hours before the newest, and the hours in which their news fades."""
_FORTNIGHT = np.arange(1, 65) * 5 * HOUR
_PRIOR_OUTPUT = 3
"""Added to a fortnight's sums, so that a calm one or a gap says little of the farm."""


def features(history: History, targets: Targets) -> dict[str, Floats]:
    """Named columns, each (n,): weather here and nearby, and the farm's latest output.

    Speeds are in m/s, and output is a share of the capacity that was running.
    """
    middle, issued = (targets.start + targets.end) // 2, targets.issued
    hour = history.grid.wall(middle) % DAY / HOUR
    return {
        **_hub_wind(history, middle, issued),
        **_drivers(history, middle, issued),
        "hour_sin": np.sin(hour * np.pi / 12),
        "hour_cos": np.cos(hour * np.pi / 12),
        "horizon": np.log((middle - issued).clip(0) / HOUR + 1),
        **_latest_output(history, targets),
        **_earlier_days(history, targets),
    }


def _hub_wind(history: History, middle: Ints, issued: Ints) -> dict[str, Floats]:
    """Speed and direction nearest hub height. Fronts come early or late, so nearby hours too."""
    u, v = (history.weather.get(f"wind_{c}_{hub_height(history)}m", Track.empty()) for c in "uv")
    shifts = [sign * hours for sign in (-1, 1) for hours in _CONTEXT_HOURS]
    speed, *shifted = hub_speed(history, middle + HOUR * np.array([0, *shifts])[:, None], issued)
    columns = {"speed": speed}
    for hours, then in zip(shifts, shifted, strict=True):
        if abs(hours) == _CONTEXT_HOURS[0]:
            nearer = speed
        nearer = columns[f"speed{hours:+}h"] = first_known(then, nearer)
    near = [columns[name] for name in ("speed-2h", "speed-1h", "speed", "speed+1h", "speed+2h")]
    columns["speed_smooth"] = np.mean(near, axis=0)
    # Two runs together are a small ensemble, where a feed's runs overlap.
    columns["speed_earlier_run"] = first_known(
        hub_speed(history, middle, issued - 12 * HOUR), columns["speed"]
    )
    times = middle + HOUR * np.array([[0], [-3], [3]])
    angles = np.arctan2(u.around(times, issued), v.around(times, issued))
    for suffix, angle in zip(("", "-3h", "+3h"), first_known(angles, angles[0]), strict=True):
        columns |= {
            f"direction_sin{suffix}": np.sin(angle),
            f"direction_cos{suffix}": np.cos(angle),
        }
    return columns


def _drivers(history: History, middle: Ints, issued: Ints) -> dict[str, Floats]:
    """Every driver at the interval; and a neighbour's wind, or anyone's forecast, around it too."""
    columns, hub = {}, f"_{hub_height(history)}m"
    for name, track in (history.indicators | history.weather).items():
        # A neighbour's wind at other heights adds little but columns.
        other_height = name.rpartition("_")[0] + hub in history.weather and not name.endswith(hub)
        if ":wind_" in name and other_height:
            continue
        per = capacity_mw(history.series, middle) if name.endswith("_mw") else 1.0
        now = columns[f"weather.{name}"] = track.around(middle, issued) / per
        if ":wind_speed" in name or name.endswith("_mw"):
            for hours in (-2, 2):
                then = track.around(middle + hours * HOUR, issued) / per
                columns[f"around{hours:+}h.{name}"] = first_known(then, now)
    return columns


def _latest_output(history: History, targets: Targets) -> dict[str, Floats]:
    """The newest readings, beside the output that their forecast wind promised.

    Each fades to 0 with the horizon. Otherwise it would be the same all through a day, and a
    model could tell the days apart by it.
    """
    issued, row = np.unique(targets.issued, return_inverse=True)
    grid, (newest, known) = history.grid, history.readings.latest(issued, issued, _FRESH)
    age = np.where(np.isnan(known)[row], np.inf, (targets.start - newest[row]).clip(0) / HOUR)
    columns = {"fresh": np.exp(-age / _LATEST["last"][1])}
    hours_back = [hours for own, _ in _LATEST.values() for hours in own]
    starts = grid.floor(newest[:, None] - np.array(hours_back) * HOUR)
    starts = np.c_[starts, grid.floor(issued[:, None] - _FORTNIGHT)]
    outputs = output_shares(history, starts, issued[:, None])
    promises = generic_output(hub_speed(history, starts + grid.step // 2, issued[:, None]))
    ends = accumulate(len(own) for own, _ in _LATEST.values())
    for (name, (own, fades_in)), end in zip(_LATEST.items(), ends, strict=True):
        fade = np.exp(-age / fades_in)
        output, promised = outputs[:, end - len(own) : end], promises[:, end - len(own) : end]
        for what, values in (("output", output), ("promised", promised + 0 * output)):
            unusual = or_zero(mean_known(values) - USUAL_OUTPUT)
            columns[f"{name}_{what}"] = unusual[row] * fade
        if name in ("hours", "day"):
            # A recent peak shows a limit that nobody announced, and a range shows gusty weather.
            peak, trough = np.fmax.reduce(output, axis=1), np.fmin.reduce(output, axis=1)
            columns[f"{name}_peak"] = or_zero(peak - USUAL_OUTPUT)[row] * fade
            columns[f"{name}_trough"] = or_zero(trough)[row] * fade
        if name == "hours":
            steps = abs(np.diff(outputs[:, :end], axis=1))
            columns["hours_unrest"] = or_zero(mean_known(steps))[row] * fade
        if name == "hour":
            for vendor, share in _vendors_shares(history, starts[:, :end], issued).items():
                unusual = or_zero(share - USUAL_OUTPUT)
                columns[f"hour_promised.{vendor}"] = unusual[row] * fade
    surprise = columns.pop("day_output") - columns.pop("day_promised")
    probes = grid.floor(issued[:, None] - np.arange(1, 25) * 13 * HOUR)
    usual = mean_known(output_shares(history, probes, issued[:, None]))[row]
    surplus = _surplus(outputs[:, -len(_FORTNIGHT) :], promises[:, -len(_FORTNIGHT) :])[row]
    return columns | {"day_surprise": surprise, "lag.usual": usual, "lag.surplus": surplus}


def _vendors_shares(history: History, starts: Ints, issued: Ints) -> dict[str, Floats]:
    """Each `_mw` driver's mean over the intervals `starts` (n, k), as a share of capacity, (n,)."""
    middles = starts + history.grid.step // 2
    return {
        name: mean_known(track.around(middles, issued[:, None]))
        / capacity_mw(history.series, issued)
        for name, track in history.drivers.items()
        if name.endswith("_mw")
    }


def _surplus(outputs: Floats, promises: Floats) -> Floats:
    """By what share the outputs (n, k) passed what their forecast wind promised, (n,)."""
    known = np.isfinite(outputs + promises)
    made, promised = (np.where(known, one, 0).sum(axis=1) for one in (outputs, promises))
    return (made + _PRIOR_OUTPUT) / (promised + _PRIOR_OUTPUT) - 1


def _earlier_days(history: History, targets: Targets) -> dict[str, Floats]:
    """The same time on earlier days, as far as the gate had seen them, and the weekday."""
    grid = history.grid
    ahead = np.maximum(grid.day(targets.start) - grid.day(targets.issued) - 1, 0)
    then = grid.days_earlier(targets.start, ahead + np.array(LAG_DAYS)[:, None])
    lags = zip(LAG_DAYS, output_shares(history, then, targets.issued), strict=True)
    columns = {f"lag.{days}d": output for days, output in lags}
    return columns | {"lag.weekday": weekday(grid.day(targets.start)).astype(float)}
