"""The settings that only an investment series has."""

from typing import Literal

from winnow.schemas.series import Series
from winnow.schemas.table import Table


class Boosting(Table):
    """How the AdaBoost models of an investment series prepare their indicators."""

    filling: Literal["neighbours", "clusters"] = "neighbours"
    """How a gap in an indicator is filled: from the years beside it, or from similar rows of the
    pool."""
    features: Literal["growth", "shares", "standardised"] = "growth"
    """How figures are scaled: by the series' recent amounts, by the pool's total, or by their
    standard deviation."""


class InvestmentSeries(Series):
    """An investment series' settings."""

    shapes_models = Series.shapes_models | {"boosting"}

    boosting: Boosting = Boosting()
    """How the AdaBoost models [prepare their indicators](planning.md#investment). See
    [`boosting`](#boosting)."""
