"""The plug for day-ahead prices."""

from winnow.models.kind import WITHIN_A_DAY, Kind
from winnow.models.market.features import features
from winnow.models.market.linear import ForgettingRidge, Lasso
from winnow.models.market.naive import SimilarDay
from winnow.models.market.network import PriceNetwork
from winnow.models.products import DayAhead, Product
from winnow.models.samples import Samples, Targets
from winnow.schemas.durations import DAY, HOUR, YEAR, OnDay, PublicationRule
from winnow.schemas.series import Objective, Series
from winnow.timeline.arrays import Floats
from winnow.timeline.history import History


class Price(Kind):
    """A market that clears once a day, for each interval of the next."""

    name = "price"
    topic = "market"
    field = "price"
    resolutions = WITHIN_A_DAY
    optional = ("gate", "days_ahead", "unit", "bid")

    naive = SimilarDay
    models = (ForgettingRidge, Lasso, PriceNetwork)
    lookback = 120 * DAY
    memory = 4 * YEAR
    feedback = True

    def products(self, series: Series) -> tuple[Product, ...]:
        return (DayAhead(),)

    def unit(self, series: Series) -> str:
        return series.unit or "price"

    def objective(self, series: Series) -> Objective:
        return series.objective or "mae"

    def publication(self, series: Series) -> PublicationRule:
        return series.published or OnDay(-1, series.gate + HOUR)

    def features(self, history: History, targets: Targets) -> dict[str, Floats]:
        return features(history, targets)

    def needs(self, samples: Samples) -> tuple[str, tuple[str, ...]]:
        drivers = tuple(name for name in samples.names if name.startswith("driver."))
        # Drivers that cover only part of the history are a help, and not a need.
        return "drivers", drivers if samples.lacking(drivers).mean() < 0.1 else ()
