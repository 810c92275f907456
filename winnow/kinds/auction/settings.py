"""The settings that only an auction has."""

from typing import Literal

from winnow.schemas.series import Series
from winnow.schemas.table import Table


class Learner(Table):
    """The mechanisms of an auction's adaptive model."""

    forgetting: Literal["auto", "linear", "exponential", "none"] = "auto"
    """How weights fall with age."""
    inertia: bool = True
    """Read earlier changes in price, offer and cover."""
    scaling: bool = True
    """Standardise and clip the features."""
    regularisation: bool = True
    """A ridge penalty."""
    feedback: bool = True
    """Read the last forecast's error, and send corrections."""


class AuctionSeries(Series):
    """An auction's settings."""

    shapes_models = Series.shapes_models | {"learner"}

    learner: Learner = Learner()
    """[The mechanisms](markets.md#auctions) of the `adaptive` model."""
