"""The bands that are sent follow the errors that were settled."""

import numpy as np
from scipy.stats import norm

from tests.sites import TOWN, band_width, hours, replayed, town


def test_bands_that_are_far_too_wide_shrink_towards_the_errors_own(tmp_path):
    series, feeds = {"town": TOWN | {"models": ["naive"]}}, town(hours("2021-01-01", 45))
    sent = replayed(tmp_path, series, feeds, "2021-01-10", "2021-02-06")["forecasts"]
    # The load and last week's each have noise of 8 MW.
    right = np.ptp(norm(0, 8 * np.sqrt(2)).ppf([0.1, 0.9]))
    assert right < band_width(sent[-1]) < 1.5 * right < 2.5 * right < band_width(sent[0])
