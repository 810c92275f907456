"""What day-ahead prices and auctions share."""

from winnow.kinds.kind import Kind
from winnow.kinds.price_limits import price_limits
from winnow.schemas.series import Objective, Series
from winnow.timeline.history import History


class MarketKind(Kind):
    """A clearing price, each result of which corrects the next bid."""

    topic = "market"
    field = "price"
    feedback = True
    level_lasts = 7  # Most spikes are over sooner, and the models follow those by themselves.

    def unit(self, series: Series) -> str:
        return series.unit or "price"

    def objective(self, series: Series) -> Objective:
        return series.objective or "mae"

    def limits(self, history: History) -> tuple[float, float]:
        return price_limits(history)
