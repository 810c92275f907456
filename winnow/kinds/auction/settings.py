"""The settings that only an auction has."""

from typing import Literal

from winnow.schemas.series import Series
from winnow.schemas.table import Table


class Learner(Table):
    """The mechanisms of an auction's adaptive model."""

    forgetting: Literal["auto", "linear", "exponential", "none"] = "auto"
    """How a round's weight in training falls with its age. `auto` tries all the ways, and averages
    the best."""
    inertia: bool = True
    """Whether the model reads earlier changes in price, quantity offered and cover ratio."""
    scaling: bool = True
    """Whether the features are standardised, and extreme values clipped."""
    regularisation: bool = True
    """Whether the regression has a ridge penalty."""
    feedback: bool = True
    """Whether the model reads the last forecast's error, and whether that error corrects the next
    forecast."""


class AuctionSeries(Series):
    """An auction's settings."""

    shapes_models = Series.shapes_models | {"learner"}

    learner: Learner = Learner()
    """Switches [the mechanisms](markets.md#auctions) of the `adaptive` model. See
    [`learner`](#learner)."""
