"""How points compare with their readings."""

import numpy as np

from winnow.models.losses import Tariff
from winnow.schemas.series import GridRules
from winnow.timeline.arrays import Floats, Ints


def point_scores(value: Floats, actual: Floats, tariff: Tariff) -> dict[str, float | None]:
    """The usual errors of forecasts `value` (n,) against readings (n,), in the series' unit.

    Correlation and R² are None where a side does not vary.
    """
    error, both = value - actual, np.array([value, actual])
    value_varies, varies = (both.max(axis=1) - both.min(axis=1) > 1e-9).tolist()
    away = both - both.mean(axis=1, keepdims=True)
    mae, mse, bias, value_variance, variance, covariance = np.mean(
        [abs(error), error**2, error, *away**2, away[0] * away[1]], axis=1
    ).tolist()
    spreads = (value_variance * variance) ** 0.5
    return {
        "mae": mae,
        "mse": mse,
        "rmse": mse**0.5,
        "bias": bias,
        "correlation": max(-1, min(covariance / spreads, 1)) if varies and value_varies else None,
        "r2": 1 - mse / variance if varies else None,
        "cost": float(tariff.cost(value, actual).sum()),
    }


def grid_scores(
    rules: GridRules, required: float, error: Floats, capacity: Floats, day: Ints
) -> tuple[float, float, float]:
    """Mean daily accuracy, pass rate, and the MWh that the days' shortfalls are charged as.

    `required` is the daily accuracy that the grid asks for, from 0 to 1. `error` and `capacity` are
    in MW, and like `day` are (n,).
    """
    share, group = error / capacity, np.unique(day, return_inverse=True)[1]
    points = np.bincount(group)
    accuracy = 1 - np.sqrt(np.bincount(group, share**2) / points)
    shortfall = (required - accuracy).clip(0) * np.bincount(group, capacity) / points
    passed = np.mean(abs(share) <= rules.tolerance)
    return float(accuracy.mean()), float(passed), float(shortfall.sum() * rules.hours)
