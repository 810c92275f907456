"""The plug for day-ahead prices."""

from winnow.kinds.kind import WITHIN_A_DAY
from winnow.kinds.market_kind import MarketKind
from winnow.kinds.price.features import features
from winnow.kinds.price.linear import ForgettingRidge, Lasso
from winnow.kinds.price.naive import SimilarDay
from winnow.kinds.price.network import PriceNetwork
from winnow.kinds.price_limits import placeholder_days
from winnow.kinds.products import DayAhead, Product
from winnow.models.samples import Samples, Targets
from winnow.schemas.durations import DAY, HOUR, YEAR, OnDay, PublicationRule
from winnow.schemas.series import Series
from winnow.timeline.arrays import Floats, Mask
from winnow.timeline.history import History


class Price(MarketKind):
    """A market that clears once a day, for each interval of the next."""

    name = "price"
    resolutions = WITHIN_A_DAY
    optional = ("gate", "days_ahead", "unit", "limits", "bid")

    naive = SimilarDay
    models = (ForgettingRidge, Lasso, PriceNetwork)
    lookback = 120 * DAY
    memory = 4 * YEAR

    def products(self, series: Series) -> tuple[Product, ...]:
        return (DayAhead(),)

    def publication(self, series: Series) -> PublicationRule:
        return series.published or OnDay(-1, series.gate + HOUR)

    def faults(self, history: History) -> dict[str, Mask]:
        return {"placeholder": placeholder_days(history)}

    def features(self, history: History, targets: Targets) -> dict[str, Floats]:
        return features(history, targets)

    def needs(self, samples: Samples) -> tuple[str, tuple[str, ...]]:
        drivers = tuple(name for name in samples.names if name.startswith("driver."))
        # Drivers that cover only part of the history are a help, and not a need.
        return "drivers", drivers if samples.lacking(drivers).mean() < 0.1 else ()
