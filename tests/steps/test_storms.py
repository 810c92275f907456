"""Above 25 m/s the farm's own history decides, then `cut_out_ms`, then the built-in figure."""

import numpy as np
import pytest

from tests.guard import places

HOURS = np.arange(len(places.TIMES))
TOMORROW = 60


def stormy_farm(storm_days, peak_ms, stops_at_ms=99):
    """The wind builds up to `peak_ms` at the noon of each of those days, and dies down again."""
    calm = np.array([row["values"]["wind_speed_100m"] for row in places.farm()["weather"]])
    nearness = np.max([np.exp(-(((HOURS - 24 * n - 12) / 13) ** 4)) for n in storm_days], axis=0)
    feeds = places.farm(storm=nearness * (peak_ms - calm + places.wandering(9, 0.5) / 3))
    for run, reading in zip(feeds["weather"], feeds["generation"], strict=True):
        reading["power_mw"] *= run["values"]["wind_speed_100m"] < stops_at_ms
    return feeds


@pytest.mark.parametrize(
    ("earlier", "peak_ms", "stops_at_ms", "settings", "noon_mw"),
    [
        pytest.param([], 30, 99, {}, 0, id="the built-in cut-out"),
        pytest.param([], 28, 99, {"cut_out_ms": 34}, 100, id="a higher setting"),
        pytest.param([], 23, 99, {"cut_out_ms": 18}, 0, id="a lower setting"),
        pytest.param([10, 22, 35, 47], 28, 99, {}, 100, id="it has run through storms"),
        pytest.param([10, 22, 35, 47], 28, 99, {"cut_out_ms": 25}, 100, id="despite the setting"),
        pytest.param([10, 22, 35, 47], 23, 21, {}, 0, id="it has stopped early"),
    ],
)
def test_output_in_a_storm(tmp_path, earlier, peak_ms, stops_at_ms, settings, noon_mw):
    feeds = stormy_farm([*earlier, TOMORROW], peak_ms, stops_at_ms)
    sent, _ = places.forecasts(tmp_path, "farm", feeds, TOMORROW, TOMORROW + 1, **settings)
    assert places.codes(sent[TOMORROW]) == []
    assert sent[TOMORROW]["points"][12]["quantiles"]["0.5"] == pytest.approx(noon_mw, abs=5)
