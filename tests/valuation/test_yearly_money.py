"""Values are money over a year, at the tariff that was asked for."""

import numpy as np
import pytest
from sklearn.dummy import DummyRegressor

from winnow.valuation.api import value_days, value_features
from winnow.valuation.game import Truncation
from winnow.valuation.shapley import Budget

UNCUT = Budget(16, truncation=Truncation(0))


@pytest.mark.parametrize("rows_a_day", [24, 96])
def test_a_feature_that_tells_all_is_worth_a_year_of_the_errors_without_it(rows_a_day):
    # Without it the forecast is 5, which is 1 too high or too low in every row.
    day = np.arange(30).repeat(rows_a_day)
    x = np.resize([-1.0, 1.0], (len(day), 1))
    (value,) = value_features(x, 5 + x[:, 0], day, over=7, under=7, budget=UNCUT).values
    assert value == pytest.approx(7 * rows_a_day * 365, rel=0.01)


class OffByItsRows(DummyRegressor):
    """Forecasts the one feature, off by `constant` for each day of rows that it learnt from."""

    def fit(self, x, y):
        self.offset_ = self.constant * len(y) / 24
        return self

    def predict(self, x):
        return x[:, 0] + self.offset_


@pytest.mark.parametrize(("offset", "price"), [(0.5, 30), (-0.5, 10)], ids=["over", "under"])
def test_a_day_that_pushes_every_forecast_one_way_costs_that_ways_price_for_a_year(offset, price):
    day = np.arange(30).repeat(24)
    y, model = np.resize([-1.0, 1.0], len(day)), OffByItsRows(constant=offset)
    found = value_days(
        y[:, None], y, day, over=30, under=10, model=model, budget=UNCUT, screened=False
    )
    assert found.values == pytest.approx(-0.5 * price * 24 * 365)
