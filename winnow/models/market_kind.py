"""What day-ahead prices and auctions share."""

from winnow.models.kind import Kind
from winnow.schemas.series import Objective, Series


class MarketKind(Kind):
    """A clearing price, each result of which corrects the next bid."""

    topic = "market"
    field = "price"
    feedback = True

    def unit(self, series: Series) -> str:
        return series.unit or "price"

    def objective(self, series: Series) -> Objective:
        return series.objective or "mae"
