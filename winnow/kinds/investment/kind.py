"""The plug for yearly investment."""

from winnow.kinds.investment.adaboost import AdaBoostSvr, AdaBoostTrees
from winnow.kinds.investment.features import features, scale
from winnow.kinds.investment.naive import LastYear
from winnow.kinds.investment.pooled import PooledRegression
from winnow.kinds.planning_kind import PlanningKind
from winnow.kinds.products import PeriodsAhead, Product
from winnow.models.samples import Targets
from winnow.schemas.durations import YEAR
from winnow.schemas.series import Series
from winnow.timeline.arrays import Floats
from winnow.timeline.history import History


class Investment(PlanningKind):
    """A city's or a company's spending on its grid in a year."""

    name = "investment"
    topic = "investment"
    field = "amount"
    resolutions = ("1y",)
    optional = ("unit", "boosting")

    naive = LastYear
    models = (PooledRegression, AdaBoostTrees)
    rivals = (AdaBoostSvr,)
    lookback = 10 * YEAR
    memory = 30 * YEAR
    few_periods = True

    def products(self, series: Series) -> tuple[Product, ...]:
        return (PeriodsAhead("year_ahead", 1),)

    def unit(self, series: Series) -> str:
        return series.unit or "amount"

    def scale(self, history: History, targets: Targets) -> Floats:
        return scale(history, targets)

    def features(self, history: History, targets: Targets) -> dict[str, Floats]:
        return features(history, targets)
