"""Auctions."""

from winnow.kinds.auction.adaptive import AdaptiveLearner
from winnow.kinds.auction.features import earlier_rounds, features, scale_of
from winnow.kinds.auction.naive import LastPrice
from winnow.kinds.auction.rounds import NextRound
from winnow.kinds.auction.settings import AuctionSeries
from winnow.kinds.auction.sides import side_bids
from winnow.kinds.kind import Kind
from winnow.kinds.parts.hints import Hints
from winnow.kinds.parts.measure import ClearingPrice
from winnow.kinds.parts.options import Options
from winnow.kinds.parts.quality import MARKET_LEVEL_LASTS, Quality
from winnow.kinds.parts.schedule import Schedule
from winnow.models.samples import Targets
from winnow.schemas.durations import YEAR, AtStart, PublicationRule
from winnow.schemas.series import Series
from winnow.timeline.arrays import Floats
from winnow.timeline.history import History


class _Rounds(Schedule):
    def publication(self, series: Series) -> PublicationRule:
        return AtStart()

    def carries_errors(self, series: Series) -> bool:
        return AuctionSeries.of(series).learner.feedback


class _PriceAndSides(ClearingPrice):
    def extras(self, history: History, targets: Targets, value: Floats) -> dict[str, Floats]:
        return side_bids(KIND, history, targets, value)


class Auction(Kind):
    """A market that clears in announced or monthly rounds. `start` is when bidding closes."""

    name = "auction"
    topic = "market"
    field = "price"

    naive = LastPrice
    models = (AdaptiveLearner,)

    options = Options(
        (None, "1mo"), optional=("unit", "limits", "bid", "sisters"), table=AuctionSeries
    )
    schedule = _Rounds(
        NextRound(), lookback=3 * YEAR, memory=20 * YEAR, instants=True, corrects=True
    )
    measure = _PriceAndSides()
    quality = Quality(level_lasts=MARKET_LEVEL_LASTS)
    hints = Hints(
        r"clearing|premium|auction|strike|(出清|成交|中标|结算).*价|价差|約定価格",
        weak_words=r"price|preis|价|価格",
        header_rank=5,
        file_rank=5,
        follows_calendar=False,
    )

    def scale(self, history: History, targets: Targets) -> Floats:
        return scale_of(earlier_rounds(history.readings, targets.start, targets.issued)[1])

    def features(self, history: History, targets: Targets) -> dict[str, Floats]:
        return features(history, targets)


KIND = Auction()
