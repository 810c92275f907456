"""What a wind forecast is made from."""

import numpy as np

from winnow.models.samples import Targets
from winnow.models.wind.capacity import running_mw
from winnow.models.wind.hub import hub_height, hub_speed
from winnow.schemas.durations import DAY, HOUR
from winnow.timeline.arrays import Floats, first_known, mean_known
from winnow.timeline.history import History
from winnow.timeline.track import Track

CONTEXT_HOURS = (1, 2, 3, 5)


def features(history: History, targets: Targets) -> dict[str, Floats]:
    """Weather at and around each interval, the time of day, and the farm's recent output."""
    middle = (targets.start + targets.end) // 2
    weather = {
        f"weather.{name}": track.around(middle, targets.issued)
        for name, track in (history.indicators | history.weather).items()
    }
    hour = history.grid.wall(middle) % DAY / HOUR
    return {
        **_hub_wind(history, targets),
        **weather,
        "hour_sin": np.sin(hour * np.pi / 12),
        "hour_cos": np.cos(hour * np.pi / 12),
        "lead": targets.lead.astype(float),
        "recent_output": _recent_output(history, targets),
    }


def _hub_wind(history: History, targets: Targets) -> dict[str, Floats]:
    """Speed and direction nearest hub height. Fronts come early or late, so nearby hours too."""
    u, v = (history.weather.get(f"wind_{c}_{hub_height(history)}m", Track.empty()) for c in "uv")
    middle = (targets.start + targets.end) // 2
    angle = np.arctan2(u.around(middle, targets.issued), v.around(middle, targets.issued))
    columns = {
        "speed": hub_speed(history, middle, targets.issued),
        "direction_sin": np.sin(angle),
        "direction_cos": np.cos(angle),
    }
    for sign in (-1, 1):
        nearer = columns["speed"]
        for hours in CONTEXT_HOURS:
            nearer = first_known(
                hub_speed(history, middle + sign * hours * HOUR, targets.issued), nearer
            )
            columns[f"speed{sign * hours:+}h"] = nearer
    near = [columns[name] for name in ("speed-2h", "speed-1h", "speed", "speed+1h", "speed+2h")]
    return columns | {"speed_smooth": np.mean(near, axis=0)}


def _recent_output(history: History, targets: Targets) -> Floats:
    """The mean share of capacity over the two weeks before each issue time."""
    issued, row = np.unique(targets.issued, return_inverse=True)
    probes = history.grid.floor(issued[:, None] - np.arange(1, 49) * 7 * HOUR)
    running = running_mw(history, probes.ravel()).reshape(probes.shape)
    output = history.readings.at(probes, issued[:, None]) / np.maximum(running, 1e-9)
    return mean_known(output)[row]
