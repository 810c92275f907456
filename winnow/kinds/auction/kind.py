"""The plug for auctions."""

from winnow.kinds.auction.adaptive import AdaptiveLearner
from winnow.kinds.auction.features import earlier_rounds, features, scale_of, side_bids
from winnow.kinds.auction.naive import LastPrice
from winnow.kinds.auction.rounds import NextRound
from winnow.kinds.market_kind import MarketKind
from winnow.kinds.products import Product
from winnow.models.samples import Targets
from winnow.schemas.durations import YEAR, AtStart, PublicationRule
from winnow.schemas.series import Series
from winnow.timeline.arrays import Floats
from winnow.timeline.history import History


class Auction(MarketKind):
    """A market that clears in announced or monthly rounds. `start` is when bidding closes."""

    name = "auction"
    resolutions = (None, "1mo")
    optional = ("unit", "limits", "bid", "learner", "sisters")

    naive = LastPrice
    models = (AdaptiveLearner,)
    lookback = 3 * YEAR
    memory = 20 * YEAR
    instants = True

    def products(self, series: Series) -> tuple[Product, ...]:
        return (NextRound(),)

    def publication(self, series: Series) -> PublicationRule:
        return series.published or AtStart()

    def scale(self, history: History, targets: Targets) -> Floats:
        return scale_of(earlier_rounds(history.readings, targets.start, targets.issued)[1])

    def features(self, history: History, targets: Targets) -> dict[str, Floats]:
        return features(history, targets)

    def extras(self, history: History, targets: Targets, value: Floats) -> dict[str, Floats]:
        return side_bids(history, targets, value)
