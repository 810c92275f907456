"""The χ² rule for a month, and what takes its place."""

import numpy as np
import pytest
from scipy.stats import chi2

from winnow.kinds.consumption.classical import (
    linear_smoothing,
    mended,
    outlying,
    usual_for_season,
)


@pytest.mark.parametrize("mean", [0.01, 500])
def test_a_month_is_outlying_from_the_95_per_cent_point_of_chi_square(mean):
    edge = np.sqrt(chi2(1).ppf(0.95) / 100)
    months = mean * (1 + edge * np.array([[0.998, -0.998, 1.002, -1.002]]))
    assert outlying(months, np.full(4, mean)).tolist() == [[False, False, True, True]]


def test_what_is_usual_follows_the_season_and_the_growth_but_not_an_outlier():
    usual = (1 + 0.5 * np.sin(np.arange(48) * np.pi / 6)) * 1.02 ** np.arange(48)
    months = usual * np.where(np.arange(48) == 15, 0.7, 1)
    assert usual_for_season(months[None])[0] == pytest.approx(usual, rel=0.01)


def test_only_bad_months_are_mended_each_from_its_own_sound_neighbours():
    months = np.arange(36.0)[None] ** 2
    expected = months.copy()
    expected[0, 0] = (1**2 + 12**2) / 2
    expected[0, 14] = (2**2 + 13**2 + 26**2) / 3
    expected[0, 15] = (3**2 + 16**2 + 27**2) / 3
    assert mended(months, np.isin(np.arange(36), [0, 14, 15])[None]) == pytest.approx(expected)


def test_a_month_with_no_sound_neighbour_stays():
    months = np.arange(24.0)[None]
    assert mended(months, np.ones((1, 24), bool)) == pytest.approx(months)


def test_smoothing_a_straight_line_gives_its_next_point():
    assert linear_smoothing(3 * np.arange(80.0), 0.4) == pytest.approx(240)
