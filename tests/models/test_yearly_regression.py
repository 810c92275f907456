"""What the pooled regression makes of a series' amounts and books."""

import numpy as np
import pandas as pd
import pytest

from tests import sites
from tests.models.rows import median_forecast, samples_of
from winnow.kinds.investment.pooled import PooledRegression


def test_a_large_project_lifts_the_next_year_less_than_a_cut_lowers_it(tmp_path):
    last = {"steady": 100, "project": 400, "cut": 25}
    amounts = [
        {"series": name, "start": f"{year}-01-01", "amount": amount if year == 2023 else 100}
        for name, amount in last.items()
        for year in range(2016, 2024)
    ]
    series = dict.fromkeys(last, sites.CITY | {"pool": "all", "models": ["pooled"]})
    sent = sites.replayed(tmp_path, series, {"investment": amounts}, "2024", "2024-01-02")
    middle = pd.Series({m["series"]: m["points"][0]["quantiles"]["0.5"] for m in sent["forecasts"]})
    # At a half-life of 0.7 years, the last of six weighs 0.63.
    expected = [1 / (0.37 + 0.63 / 4), 1 / (0.37 + 0.63 * 4)]
    assert list(middle[["project", "cut"]] / middle.steady) == pytest.approx(expected, rel=0.05)


@pytest.mark.parametrize(("scatter", "closed"), [(0.2, 0.3), (2.0, 0.0)])
def test_only_a_book_that_spending_keeps_in_step_with_draws_it_to_its_peers(
    tmp_path, scatter, closed
):
    gap, moves = scatter * np.array([1, 1, -1, -1]), 0.2 * np.array([1, -1, 1, -1])
    features = {"book.assets": np.exp(gap), "last": 1, "volatility": 0.2}
    samples = samples_of(tmp_path, sites.CITY, features, np.exp(moves), np.zeros(4, np.int64))
    forecast = median_forecast(PooledRegression, PooledRegression.fit(samples, seed=0), samples)
    assert np.log(forecast[0] / forecast[2]) / (2 * scatter) == pytest.approx(closed, abs=0.03)
