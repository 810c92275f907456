"""How points compare with their readings."""

import numpy as np

from winnow.models.losses import Tariff
from winnow.schemas.series import GridRules
from winnow.timeline.arrays import Floats, Ints


def point_scores(value: Floats, actual: Floats, tariff: Tariff) -> dict[str, float | None]:
    """The usual errors of forecasts `value` (n,) against readings (n,), in the series' unit.

    Correlation and R² are None where a side does not vary.
    """
    error = value - actual
    mse, varies = float((error**2).mean()), np.ptp(actual) > 1e-9
    return {
        "mae": float(abs(error).mean()),
        "mse": mse,
        "rmse": mse**0.5,
        "bias": float(error.mean()),
        "correlation": np.corrcoef(value, actual)[0, 1]
        if varies and np.ptp(value) > 1e-9
        else None,
        "r2": 1 - mse / float(actual.var()) if varies else None,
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
