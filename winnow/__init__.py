"""Winnow: forecasts and bid advice for wind farms, power traders and grid planners.

`winnow.Forecaster` does it on pandas DataFrames.
"""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from winnow.api.forecaster import Forecaster

__all__ = ["Forecaster"]


def __getattr__(name: str) -> object:
    """Import it on first use, so that `import winnow` and `winnow --help` are instant."""
    if name != "Forecaster":
        raise AttributeError(f"module 'winnow' has no attribute {name!r}")
    from winnow.api.forecaster import Forecaster

    return Forecaster
