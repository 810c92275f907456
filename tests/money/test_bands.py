"""The bands that are sent, and when they count as having held."""

import numpy as np
import pytest
from scipy.stats import norm

from tests.money.auctions import last_rounds
from tests.sites import TOWN, band_width, hours, replayed, town


def test_bands_that_are_far_too_wide_shrink_towards_the_errors_own(tmp_path):
    series, feeds = {"town": TOWN | {"models": ["naive"]}}, town(hours("2021-01-01", 45))
    sent = replayed(tmp_path, series, feeds, "2021-01-10", "2021-02-06")["forecasts"]
    # The load and last week's each have noise of 8 MW.
    right = np.ptp(norm(0, 8 * np.sqrt(2)).ppf([0.1, 0.9]))
    assert right < band_width(sent[-1]) < 1.5 * right < 2.5 * right < band_width(sent[0])


@pytest.mark.parametrize("limit", [290, 310])
def test_a_price_at_the_markets_limit_is_inside_a_band_that_ends_there(tmp_path, limit):
    topics = last_rounds(tmp_path, [300, limit], 1, limits=[290, 310])
    assert limit in topics["forecasts"][0]["points"][0]["quantiles"].values()
    assert topics["scores"][0]["coverage"] == 1
