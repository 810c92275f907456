"""The settings that only an investment series has."""

from typing import Literal

from winnow.schemas.series import Series
from winnow.schemas.table import Table


class Boosting(Table):
    """How an investment's AdaBoost models prepare the books."""

    filling: Literal["neighbours", "clusters"] = "neighbours"
    """How a gap in the books is filled."""
    features: Literal["growth", "shares", "standardised"] = "growth"
    """How their figures are scaled."""


class InvestmentSeries(Series):
    """An investment series' settings."""

    shapes_models = Series.shapes_models | {"boosting"}

    boosting: Boosting = Boosting()
    """[How the books are prepared](planning.md#investment)."""
