"""An auction whose players change their habits."""

import numpy as np
import pytest

from tests.models.rows import median_forecast, samples_of
from winnow.kinds.auction.adaptive import AdaptiveLearner


def learnt_slope(folder, forgetting):
    """The price rose with fuel for 100 rounds, and has fallen with it for the last 50."""
    random, rounds = np.random.default_rng(0), np.arange(150)
    fuel = random.normal(0, 0.05, 150)
    price = 1 + np.where(rounds < 100, fuel, -fuel) + random.normal(0, 0.005, 150)
    auction = {"kind": "auction", "timezone": "UTC", "learner": {"forgetting": forgetting}}
    past = samples_of(folder, auction, {"last": 1, "driver.fuel": fuel}, price, rounds)
    asked = samples_of(folder, auction, {"last": 1, "driver.fuel": [0, 0.05]}, [1, 1], rounds[:2])
    steady, dearer = median_forecast(AdaptiveLearner, AdaptiveLearner.fit(past, seed=0), asked)
    return (dearer - steady) / 0.05


@pytest.mark.parametrize("forgetting", ["exponential", "linear", "auto"])
def test_forgetting_follows_the_newest_habit(tmp_path, forgetting):
    assert learnt_slope(tmp_path, forgetting) == pytest.approx(-1, abs=0.3)


def test_without_forgetting_the_habit_of_most_rounds_wins(tmp_path):
    assert learnt_slope(tmp_path, "none") > 0
