"""A price that follows a farm's output, and reads its forecast."""

import numpy as np

from tests import sites
from tests.sites import replayed

TIMES = sites.hours("2021-01-01", 100)


def run(folder, inputs, spoiled_from=None):
    feeds, noise = sites.wind_farm(TIMES), np.random.default_rng(0).normal(0, 2, len(TIMES))
    feeds["market"] = [
        {"series": "spot", "start": one["start"], "price": 80 - 0.5 * one["power_mw"] + error}
        for one, error in zip(feeds["generation"], noise, strict=True)
    ]
    for reading in feeds["generation"][spoiled_from or len(TIMES) :]:
        reading["power_mw"] = 100 - reading["power_mw"]
    series = {"farm": sites.FARM, "spot": sites.MARKET | {"models": ["ridge"], "inputs": inputs}}
    topics = replayed(folder, series, feeds, "2021-04-01", "2021-04-08")
    return (
        [m for m in topics[topic] if m["series"] == "spot"] for topic in ("forecasts", "scores")
    )


def test_it_gains_from_the_first_day_and_never_from_the_output_itself(tmp_path):
    (forecasts, scores), (_, alone) = run(tmp_path, ["farm"]), run(tmp_path, [])
    assert scores[0]["mae"] < 0.4 * alone[0]["mae"]
    assert sum(s["mae"] for s in scores) < 0.6 * sum(s["mae"] for s in alone)
    assert [one.get("warnings") for one in forecasts] == [None] * 7
    changed, _ = run(tmp_path, ["farm"], spoiled_from=24 * 92 + 9)
    assert changed[:3] == forecasts[:3]
    assert changed[3:] != forecasts[3:]
